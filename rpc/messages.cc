#include "rpc/messages.h"

#include <google/protobuf/arena.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/message_lite.h>

#include <limits>

#include "common/errors.h"

namespace basalt::rpc {
namespace {

namespace io = google::protobuf::io;

constexpr int kPieceBytes = 256 << 10;

// Protobuf has no limit on what it allocates, so this ends the input when that is too much.
class MeteredInput final : public io::ZeroCopyInputStream {
 public:
  MeteredInput(std::string_view bytes, const google::protobuf::Arena& arena, size_t max_decoded_bytes)
      : pieces_(bytes.data(), static_cast<int>(bytes.size()), kPieceBytes),
        arena_(arena),
        max_decoded_bytes_(max_decoded_bytes) {}

  bool is_over_limit() const { return arena_.SpaceAllocated() > max_decoded_bytes_; }

  bool Next(const void** data, int* size) override { return !is_over_limit() && pieces_.Next(data, size); }
  void BackUp(int count) override { pieces_.BackUp(count); }
  bool Skip(int count) override { return pieces_.Skip(count); }
  int64_t ByteCount() const override { return pieces_.ByteCount(); }

 private:
  io::ArrayInputStream pieces_;
  const google::protobuf::Arena& arena_;
  const size_t max_decoded_bytes_;
};

bool FitsInt(std::string_view bytes) { return bytes.size() <= size_t{std::numeric_limits<int>::max()}; }

// Parsing takes the partial form, because the other one also writes its complaint to standard error.
Status Verdict(bool is_parsed, const Message& message) {
  if (!is_parsed)
    return Error(ErrorCode::kInvalidArgument, "the bytes are not a valid {}", message.GetTypeName());
  if (!message.IsInitialized()) {
    return Error(ErrorCode::kInvalidArgument, "a required field is missing from a {}", message.GetTypeName());
  }
  return {};
}

}  // namespace

Status Parse(std::string_view bytes, Message& message) {
  return Verdict(
      FitsInt(bytes) && message.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size())), message);
}

Status ParseWithin(std::string_view bytes, Message& message, const google::protobuf::Arena& arena,
                   size_t max_decoded_bytes) {
  if (bytes.size() <= kPieceBytes || !FitsInt(bytes)) return Parse(bytes, message);
  MeteredInput input(bytes, arena, max_decoded_bytes);
  const bool is_parsed = message.ParsePartialFromZeroCopyStream(&input);
  if (!input.is_over_limit()) return Verdict(is_parsed, message);
  return Error(ErrorCode::kInvalidArgument,
               "the {} has too many parts, which take more than {} MiB once decoded; send smaller batches",
               message.GetTypeName(), max_decoded_bytes >> 20);
}

}  // namespace basalt::rpc
