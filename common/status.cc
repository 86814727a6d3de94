#include "basalt/status.h"

#include <cstdlib>

#include "common/errors.h"
#include "common/log.h"

namespace basalt {

Status::Status(ErrorCode code, std::string message) {
  if (code != ErrorCode::kOk) error_ = new Details{code, std::move(message)};
}

Status::Details* Status::Share(Details* error) noexcept {
  ++error->owners;
  return error;
}

void Status::Release(Details* error) noexcept {
  if (--error->owners == 0) delete error;
}

const std::string& Status::message() const {
  static const std::string kNone;
  return ok() ? kNone : error_->message;
}

Status Status::While(std::string_view activity) const {
  return ok() ? Status() : Error(code(), "{}: {}", activity, message());
}

void internal::AbortOnMissingValue(const Status& status) {
  LogError("a result that holds no value was used as one: {}", status.message());
  std::abort();
}

void AbortOnBrokenInvariant(const char* condition, const char* file, int line) {
  LogError("{}:{}: `{}` does not hold; stopping rather than risk the data", file, line, condition);
  std::abort();
}

}  // namespace basalt
