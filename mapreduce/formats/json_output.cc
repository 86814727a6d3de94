#include "mapreduce/formats/json_output.h"

#include <absl/strings/escaping.h>

#include <charconv>

#include "mapreduce/io/text.h"

namespace basalt::mapreduce {
namespace {

void AppendBytes(std::string_view bytes, ByteBuffer& out) {
  if (!IsPlainText(bytes)) {
    out.Append(R"({"base64":")");
    out.Append(absl::Base64Escape({bytes.data(), bytes.size()}));
    out.Append(R"("})");
    return;
  }
  char* to = out.Reserve((2 * bytes.size()) + 2);
  *to++ = '"';
  for (const char byte : bytes) {
    switch (byte) {
      case '"': to = PutBytes(to, R"(\")"); break;
      case '\\': to = PutBytes(to, R"(\\)"); break;
      case '\t': to = PutBytes(to, R"(\t)"); break;
      case '\n': to = PutBytes(to, R"(\n)"); break;
      case '\r': to = PutBytes(to, R"(\r)"); break;
      default: *to++ = byte;
    }
  }
  *to++ = '"';
  out.CommitUpTo(to);
}

void AppendNumber(int64_t number, ByteBuffer& out) {
  constexpr size_t kMaxDigits = 20;
  char* const to = out.Reserve(kMaxDigits);
  out.CommitUpTo(std::to_chars(to, to + kMaxDigits, number).ptr);
}

}  // namespace

Status JsonWriter::Add(const Row& row, ByteBuffer& out) {
  bool is_new_row = row.key() != row_;
  row_ = row.key();
  for (const CellView& cell : row) {
    if (is_new_row || open_line_bytes_ >= line_bytes_) Finish(out);
    const size_t before = out.size();
    if (open_line_bytes_ == 0) {
      out.Append(R"({"row":)");
      AppendBytes(row_, out);
      if (!is_new_row) out.Append(R"(,"continued":true)");
      out.Append(R"(,"cells":[{"column":)");
    } else {
      out.Append(R"(,{"column":)");
    }
    AppendBytes(column_.assign(cell.family).append(1, ':').append(cell.qualifier), out);
    out.Append(R"(,"timestamp":)");
    AppendNumber(cell.timestamp, out);
    if (cell.ttl_ms != kNoTtl) {
      out.Append(R"(,"ttl":)");
      AppendNumber(cell.ttl_ms, out);
    }
    out.Append(R"(,"value":)");
    AppendBytes(cell.value, out);
    out.Append("}");
    open_line_bytes_ += out.size() - before;
    is_new_row = false;
  }
  return {};
}

void JsonWriter::Finish(ByteBuffer& out) {
  if (std::exchange(open_line_bytes_, 0) > 0) out.Append("]}\n");
}

}  // namespace basalt::mapreduce
