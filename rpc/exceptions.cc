#include "rpc/exceptions.h"

#include <algorithm>
#include <array>
#include <string>

#include "common/errors.h"

namespace basalt::rpc {
namespace {

struct Translation {
  ErrorCode code;
  JavaException exception;
};

constexpr bool kFinal = true;
constexpr JavaException kDoNotRetry{"org.apache.hadoop.hbase.DoNotRetryIOException", kFinal};
constexpr JavaException kIoException{"java.io.IOException"};

// In each direction the first match counts. A code that is not listed is a plain IOException, which Java's
// client retries for minutes.
constexpr auto kTranslations = std::to_array<Translation>({
    {ErrorCode::kInvalidArgument, kDoNotRetry},
    {ErrorCode::kUnsupported, kDoNotRetry},
    {ErrorCode::kCorruption, kDoNotRetry},
    {ErrorCode::kNoSpace, kDoNotRetry},
    {ErrorCode::kNotFound, kDoNotRetry},
    {ErrorCode::kAlreadyExists, kDoNotRetry},
    {ErrorCode::kFailedSanityCheck,
     {"org.apache.hadoop.hbase.exceptions.FailedSanityCheckException", kFinal}},
    {ErrorCode::kNoSuchColumnFamily,
     {"org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException", kFinal}},
    {ErrorCode::kInvalidFamilyOperation, {"org.apache.hadoop.hbase.InvalidFamilyOperationException", kFinal}},
    {ErrorCode::kRowTooBig, {"org.apache.hadoop.hbase.client.RowTooBigException", kFinal}},
    {ErrorCode::kTableNotFound, {"org.apache.hadoop.hbase.TableNotFoundException", kFinal}},
    {ErrorCode::kTableExists, {"org.apache.hadoop.hbase.TableExistsException", kFinal}},
    {ErrorCode::kTableNotEnabled, {"org.apache.hadoop.hbase.TableNotEnabledException", kFinal}},
    {ErrorCode::kTableNotDisabled, {"org.apache.hadoop.hbase.TableNotDisabledException", kFinal}},
    {ErrorCode::kNamespaceNotFound, {"org.apache.hadoop.hbase.NamespaceNotFoundException", kFinal}},
    {ErrorCode::kNamespaceExists, {"org.apache.hadoop.hbase.NamespaceExistException", kFinal}},
    {ErrorCode::kConstraint, {"org.apache.hadoop.hbase.constraint.ConstraintException", kFinal}},
    {ErrorCode::kUnknownRegion, {"org.apache.hadoop.hbase.UnknownRegionException", kFinal}},
    {ErrorCode::kDoNotRetryRegion, {"org.apache.hadoop.hbase.client.DoNotRetryRegionException", kFinal}},
    {ErrorCode::kMergeRegion, {"org.apache.hadoop.hbase.exceptions.MergeRegionException", kFinal}},
    {ErrorCode::kUnknownProtocol, {"org.apache.hadoop.hbase.exceptions.UnknownProtocolException", kFinal}},
    {ErrorCode::kRequestTooBig, {"org.apache.hadoop.hbase.exceptions.RequestTooBigException", kFinal}},
    {ErrorCode::kSnapshotNotFound,
     {"org.apache.hadoop.hbase.snapshot.SnapshotDoesNotExistException", kFinal}},
    {ErrorCode::kSnapshotExists, {"org.apache.hadoop.hbase.snapshot.SnapshotExistsException", kFinal}},
    {ErrorCode::kSnapshotExpired, {"org.apache.hadoop.hbase.snapshot.SnapshotTTLExpiredException", kFinal}},
    {ErrorCode::kSnapshotNotTaken, {"org.apache.hadoop.hbase.snapshot.SnapshotCreationException", kFinal}},
    {ErrorCode::kUnknownSnapshot, {"org.apache.hadoop.hbase.snapshot.UnknownSnapshotException", kFinal}},

    // The call is not repeated, but the scan is opened again.
    {ErrorCode::kUnknownScanner, {"org.apache.hadoop.hbase.UnknownScannerException", kFinal}},
    {ErrorCode::kOutOfOrderScan,
     {"org.apache.hadoop.hbase.exceptions.OutOfOrderScannerNextException", kFinal}},
    {ErrorCode::kScannerReset, {"org.apache.hadoop.hbase.exceptions.ScannerResetException", kFinal}},

    {ErrorCode::kNotServingRegion, {"org.apache.hadoop.hbase.NotServingRegionException"}},
    {ErrorCode::kWrongRegion, {"org.apache.hadoop.hbase.regionserver.WrongRegionException"}},
    {ErrorCode::kRegionTooBusy, {"org.apache.hadoop.hbase.RegionTooBusyException"}},
    {ErrorCode::kCallQueueTooBig, {"org.apache.hadoop.hbase.CallQueueTooBigException"}},
    {ErrorCode::kResultTooLarge, {"org.apache.hadoop.hbase.MultiActionResultTooLarge"}},
    {ErrorCode::kServerNotRunning, {"org.apache.hadoop.hbase.ipc.ServerNotRunningYetException"}},
    {ErrorCode::kUnreachable, {"org.apache.hadoop.hbase.exceptions.ConnectionClosedException"}},
    {ErrorCode::kTimedOut, {"org.apache.hadoop.hbase.ipc.CallTimeoutException"}},
    {ErrorCode::kIoError, kIoException},

    // Only HBase sends these.
    {ErrorCode::kRowTooBig, {"org.apache.hadoop.hbase.regionserver.RowTooBigException", kFinal}},
    {ErrorCode::kUnknownScanner, {"org.apache.hadoop.hbase.regionserver.LeaseException", kFinal}},
    // Within a batch an error comes without the flag, so only its name shows that it is final.
    {ErrorCode::kInvalidArgument, {"org.apache.hadoop.hbase.security.AccessDeniedException", kFinal}},
    {ErrorCode::kInvalidArgument, {"org.apache.hadoop.hbase.coprocessor.CoprocessorException", kFinal}},
    {ErrorCode::kNoSpace, {"org.apache.hadoop.hbase.quotas.QuotaExceededException", kFinal}},
    {ErrorCode::kNoSpace, {"org.apache.hadoop.hbase.quotas.SpaceLimitingException", kFinal}},
    {ErrorCode::kCorruption, {"org.apache.hadoop.hbase.io.hfile.CorruptHFileException", kFinal}},
    {ErrorCode::kNotServingRegion, {"org.apache.hadoop.hbase.exceptions.RegionMovedException"}},
    {ErrorCode::kNotServingRegion, {"org.apache.hadoop.hbase.exceptions.RegionOpeningException"}},
    {ErrorCode::kRegionTooBusy, {"org.apache.hadoop.hbase.quotas.RpcThrottlingException"}},
    {ErrorCode::kCallQueueTooBig, {"org.apache.hadoop.hbase.CallDroppedException"}},
    {ErrorCode::kResultTooLarge, {"org.apache.hadoop.hbase.RetryImmediatelyException"}},
    {ErrorCode::kServerNotRunning, {"org.apache.hadoop.hbase.PleaseHoldException"}},
    {ErrorCode::kServerNotRunning, {"org.apache.hadoop.hbase.MasterNotRunningException"}},
    {ErrorCode::kServerNotRunning, {"org.apache.hadoop.hbase.regionserver.RegionServerAbortedException"}},
    {ErrorCode::kServerNotRunning, {"org.apache.hadoop.hbase.regionserver.RegionServerStoppedException"}},

    // To a client, a server that was fenced is one that has stopped.
    {ErrorCode::kFenced, {"org.apache.hadoop.hbase.regionserver.RegionServerStoppedException"}},
});

std::string_view MessageIn(std::string_view text, std::string_view class_name) {
  text = text.substr(0, text.find("\n\tat "));
  while (!class_name.empty() && text.starts_with(class_name)) {
    text.remove_prefix(class_name.size());
    if (text.starts_with(": ")) text.remove_prefix(2);
  }
  return text;
}

}  // namespace

JavaException ExceptionFor(ErrorCode code) {
  const auto* const found = std::ranges::find(kTranslations, code, &Translation::code);
  return found == kTranslations.end() ? kIoException : found->exception;
}

Status ErrorFromException(std::string_view class_name, std::string_view text, bool do_not_retry) {
  const std::string_view message = MessageIn(text, class_name);
  for (const Translation& known : kTranslations) {
    if (known.exception.class_name == class_name) return {known.code, std::string(message)};
  }
  return Error(do_not_retry ? ErrorCode::kInvalidArgument : ErrorCode::kIoError, "{}: {}", class_name,
               message);
}

std::string ExceptionText(const JavaException& exception, std::string_view message) {
  return fmt::format("{}: {}", exception.class_name, message);
}

}  // namespace basalt::rpc
