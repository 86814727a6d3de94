#include "gateway/service.h"

#include "basalt/bytes.h"
#include "client/on_loop.h"
#include "common/errors.h"
#include "common/spelling.h"
#include "gateway/methods/methods.h"

namespace basalt::gateway {
namespace {

constexpr size_t kWorkers = 16;

}  // namespace

Service::Service(Options options, Client client)
    : options_(std::move(options)),
      client_(std::move(client)),
      loop_(client::OnLoop::LoopOf(*client_)),
      scanners_(options_, loop_),
      workers_("thrift-admin", kWorkers) {
  AddTableMethods(methods_);
  AddReadMethods(methods_);
  AddWriteMethods(methods_);
}

void Service::CancelCalls() {
  loop_.Post([this] { is_closing_ = true; });
  client::OnLoop::CancelCalls(*client_);
  workers_.Stop();
}

ByteBuffer Service::Refuse(const CallHeader& call, const Status& reason) {
  const auto method = methods_.find(call.method);
  const bool has_io_error = method != methods_.end() && method->second.declares_io_error;
  return has_io_error ? codec_.IoError(call, reason) : codec_.Refusal(call, reason);
}

void Service::Run(std::string_view call, Caller& caller, Answer answer) {
  caller_ = &caller;
  CallHeader header{options_.dialect};
  const Method* method = nullptr;
  ReadyCall ready;
  const Status read = codec_.ReadCall(call, header, [&](Protocol& arguments) {
    if (const auto found = methods_.find(header.method); found != methods_.end()) method = &found->second;
    if (method != nullptr) ready = method->read(arguments);
  });
  if (!read.ok()) {
    answer(Refuse(header, read));
  } else if (method == nullptr) {
    answer(codec_.Refusal(
        header, Error(ErrorCode::kUnsupported,
                      "Invalid method name: '{}'. Basalt serves the Thrift 1 interface of HBase 2.6",
                      Excerpt(header.method))));
  } else if (options_.read_only && method->effect == Method::Effect::kChanges) {
    answer(
        codec_.IoError(header, Error(ErrorCode::kUnsupported, "{} is refused: this gateway is read-only ({})",
                                     header.method, kReadOnlyKey)));
  } else {
    ready(*this, header, std::move(answer));
  }
}

}  // namespace basalt::gateway
