#pragma once

// What all users of Protobuf messages share. It includes no generated header.

#include <string_view>

#include "basalt/status.h"

namespace google::protobuf {
class Arena;
class MessageLite;
}  // namespace google::protobuf
namespace hbase::pb {}

namespace basalt {
namespace pb = ::hbase::pb;
}

namespace basalt::rpc {

using Message = google::protobuf::MessageLite;

inline constexpr std::string_view kClientService = "ClientService";
inline constexpr std::string_view kAdminService = "AdminService";
inline constexpr std::string_view kMasterService = "MasterService";
inline constexpr std::string_view kClientMetaService = "ClientMetaService";

// Malformed bytes, or a missing required field, are kInvalidArgument.
Status Parse(std::string_view bytes, Message& message);
// The same for a stranger's message, in which two bytes can decode to a hundred. It is refused once `arena`,
// which the message is on, has grown well past `max_decoded_bytes`.
Status ParseWithin(std::string_view bytes, Message& message, const google::protobuf::Arena& arena,
                   size_t max_decoded_bytes);

}  // namespace basalt::rpc
