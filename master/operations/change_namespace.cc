#include <absl/strings/numbers.h>

#include <algorithm>

#include "basalt/bytes.h"
#include "common/errors.h"
#include "common/spelling.h"
#include "master/operations/operations.h"

namespace basalt::master {
namespace {

// HBase checks these values even where quotas are off, as they are by default and always in Basalt.
Status CheckQuotas(const NamespaceDescriptor& name_space) {
  for (const char* key : {"hbase.namespace.quota.maxtables", "hbase.namespace.quota.maxregions"}) {
    const auto quota = name_space.configuration.find(key);
    if (quota == name_space.configuration.end() || quota->second.empty()) continue;
    int64_t most = 0;
    const bool is_number = absl::SimpleAtoi(quota->second, &most);
    if (is_number && most > 0) continue;
    return Error(is_number ? ErrorCode::kConstraint : ErrorCode::kInvalidArgument,
                 "{} must be a whole number above 0, not '{}'", key, ToPrintable(quota->second));
  }
  return {};
}

// Namespaces are not in meta, so their nonces take an edit of their own.
Status RememberNonce(const Operation& operation) {
  if (operation.procedure.nonce.value == 0) return {};
  return operation.catalog.Commit({.procedure = operation.procedure});
}

}  // namespace

Status CreateNamespace(const Operation& operation, const NamespaceDescriptor& name_space) {
  BASALT_TRY(ValidateNamespaceName(name_space.name));
  if (operation.namespaces.Find(name_space.name).ok()) {
    return Error(ErrorCode::kNamespaceExists, "Namespace {} already exists", name_space.name);
  }
  BASALT_TRY(CheckQuotas(name_space));
  BASALT_TRY(operation.namespaces.Put({name_space}));
  return RememberNonce(operation);
}

Status ModifyNamespace(const Operation& operation, const NamespaceDescriptor& name_space) {
  BASALT_TRY(operation.namespaces.Find(name_space.name).status());
  BASALT_TRY(CheckQuotas(name_space));
  BASALT_TRY(operation.namespaces.Put({name_space}));
  return RememberNonce(operation);
}

Status DeleteNamespace(const Operation& operation, const std::string& name) {
  BASALT_TRY(operation.namespaces.Find(name).status());
  if (name == kDefaultNamespace || name == kSystemNamespace) {
    return Error(ErrorCode::kConstraint, "namespace {} is reserved and cannot be dropped", name);
  }
  const auto tables = std::ranges::count_if(
      operation.catalog.Tables(), [&](const TableRecord& table) { return table.name().name_space == name; });
  if (tables != 0) {
    return Error(ErrorCode::kConstraint, "only an empty namespace can be dropped, and {} has {}", name,
                 Counted(tables, "table"));
  }
  BASALT_TRY(operation.namespaces.Remove(name));
  return RememberNonce(operation);
}

}  // namespace basalt::master
