#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace basalt {

// Kinds of failure, told apart by what the caller should do next. Those that HBase has an exception for
// carry its name.
enum class ErrorCode : uint8_t {
  kOk,

  // The request is at fault: repeating it cannot help.
  kInvalidArgument,
  kUnsupported,
  kFailedSanityCheck,
  kNoSuchColumnFamily,
  kInvalidFamilyOperation,
  kRowTooBig,
  kTableNotFound,
  kTableExists,
  kTableNotEnabled,
  kTableNotDisabled,
  kNamespaceNotFound,
  kNamespaceExists,
  kConstraint,
  kUnknownRegion,
  kDoNotRetryRegion,  // The region is in no state to be split, moved or truncated.
  kMergeRegion,
  kUnknownProtocol,
  kRequestTooBig,
  kSnapshotNotFound,
  kSnapshotExists,
  kSnapshotExpired,
  kSnapshotNotTaken,  // Its table cannot have one.
  kUnknownSnapshot,   // To the question whether it has been finished.

  // Look the region up again, or wait, and repeat.
  kNotServingRegion,
  kWrongRegion,
  kRegionTooBusy,
  kCallQueueTooBig,
  kResultTooLarge,  // The reply to a batch was full before this action.
  kServerNotRunning,
  kUnknownScanner,
  kOutOfOrderScan,
  kScannerReset,
  kUnreachable,
  kTimedOut,

  // In a client.
  kCancelled,
  kOutcomeUnknown,  // A write may or may not have been applied, and repeating it would not be safe.

  // Files.
  kNotFound,
  kAlreadyExists,
  kIoError,
  kNoSpace,
  kCorruption,
  kFenced,      // Another server has taken over; this one must not write.
  kWouldBlock,  // Nothing was done; repeat on a thread that may wait.
};

// Success, or an error with a message for people. Success costs one null pointer.
class [[nodiscard]] Status {
 public:
  Status() = default;
  // All that an error needs is cold and out of line, which keeps the code of the usual path dense.
  [[gnu::cold]] Status(ErrorCode code, std::string message);
  Status(const Status& other) : error_(other.ok() ? nullptr : Share(other.error_)) {}
  Status(Status&& other) noexcept : error_(std::exchange(other.error_, nullptr)) {}
  Status& operator=(Status other) noexcept {
    std::swap(error_, other.error_);
    return *this;
  }
  [[gnu::always_inline]] ~Status() {
    if (!ok()) Release(error_);
  }

  bool ok() const { return error_ == nullptr; }
  ErrorCode code() const { return ok() ? ErrorCode::kOk : error_->code; }
  const std::string& message() const;

  // The same error as "activity: message". Success stays success.
  Status While(std::string_view activity) const;

 private:
  struct Details {
    ErrorCode code;
    std::string message;
    std::atomic<size_t> owners = 1;
  };

  [[gnu::cold]] static Details* Share(Details* error) noexcept;
  [[gnu::cold]] static void Release(Details* error) noexcept;

  Details* error_ = nullptr;
};

namespace internal {
[[noreturn]] void AbortOnMissingValue(const Status& status);
}  // namespace internal

// A value, or the error that prevented it. Taking the value of an error stops the process with its message.
template <typename T>
class [[nodiscard]] Result {
 public:
  // NOLINTBEGIN(*-explicit-constructor): a function returns either one as it is.
  Result(Status error) : status_(std::move(error)) {
    if (status_.ok()) internal::AbortOnMissingValue(status_);
  }
  template <typename U = T>
    requires std::is_convertible_v<U&&, T>
  Result(U&& value) : value_(std::in_place, std::forward<U>(value)) {}
  // NOLINTEND(*-explicit-constructor)

  bool ok() const { return value_.has_value(); }
  const Status& status() const { return status_; }

  T& operator*() & { return ValueOf(*this); }
  const T& operator*() const& { return ValueOf(*this); }
  T&& operator*() && { return std::move(ValueOf(*this)); }
  T* operator->() { return &ValueOf(*this); }
  const T* operator->() const { return &ValueOf(*this); }

 private:
  template <typename Self>
  static auto& ValueOf(Self& self) {
    if (!self.value_.has_value()) internal::AbortOnMissingValue(self.status_);
    return *self.value_;
  }

  Status status_;
  std::optional<T> value_;
};

}  // namespace basalt
