#include "gateway/call_finder.h"

#include <algorithm>
#include <utility>

#include "common/coding.h"
#include "common/errors.h"
#include "gateway/transport.h"

namespace basalt::gateway {
namespace {

using protocol::TProtocolException;
using protocol::TType;

constexpr char kBinaryMark = '\x80';
constexpr char kCompactMark = '\x82';
constexpr size_t kLikelyTailBytes = 16 << 10;
constexpr size_t kBytesOfElement = 100;
constexpr size_t kMaxDepth = apache::thrift::TConfiguration::DEFAULT_RECURSION_DEPTH;

// Takes the place of a string that is of no interest.
struct Nowhere {
  void clear() {}
  void assign(const char* /*bytes*/, size_t /*count*/) {}
  // MemoryTransport lends a string or throws, so the protocol never gets to these two.
  void resize(size_t /*count*/) { AbortOnBrokenInvariant("a string is borrowed", __FILE__, __LINE__); }
  char& operator[](size_t /*index*/) { return byte; }

  char byte = 0;
};

void SkipString(BinaryProtocol& protocol) {
  Nowhere nowhere;
  protocol.readString(nowhere);
}

void SkipString(CompactProtocol& protocol) { protocol.skip(protocol::T_STRING); }

}  // namespace

// The oldest clients of the binary protocol have no mark, and begin with the length of the method's name.
std::optional<Dialect> DialectOf(std::string_view bytes) {
  if (bytes[0] == kBinaryMark || bytes[0] == kCompactMark) return Dialect{false, bytes[0] == kCompactMark};
  const char after_length = bytes[kFrameLengthBytes];
  if (after_length == kBinaryMark || after_length == kCompactMark || after_length == 0)
    return Dialect{true, after_length == kCompactMark};
  if (LoadBigEndian<uint32_t>(bytes.data()) <= UINT8_MAX) return Dialect{};
  return std::nullopt;
}

CallFinder::CallFinder(Dialect dialect, Limit call_bytes, std::shared_ptr<MemoryTransport> transport)
    : dialect_(dialect), call_bytes_(call_bytes), transport_(std::move(transport)) {}

Result<size_t> CallFinder::Find(std::string_view bytes) {
  return dialect_.framed ? FindFrame(bytes) : Walk(bytes);
}

size_t CallFinder::LikelyLength(std::string_view bytes) const {
  if (dialect_.framed)
    return kFrameLengthBytes + (bytes.size() < kFrameLengthBytes ? 0 : LoadBigEndian<uint32_t>(bytes.data()));
  // A long string is mostly near the end of its call.
  return std::max<size_t>(needed_ + kLikelyTailBytes, std::min(2 * bytes.size(), call_bytes_.value));
}

Result<size_t> CallFinder::FindFrame(std::string_view bytes) {
  if (bytes.size() < kFrameLengthBytes) return 0;
  const size_t length = LoadBigEndian<uint32_t>(bytes.data());
  if (length > call_bytes_.value) return TooLarge();
  if (bytes.size() < kFrameLengthBytes + length) return 0;
  BASALT_ASSIGN(const size_t walked, Walk(bytes.substr(kFrameLengthBytes, length)));
  if (walked == 0 || walked != length)
    return Status(ErrorCode::kInvalidArgument, "the frame does not hold exactly one call");
  return kFrameLengthBytes + length;
}

Result<size_t> CallFinder::Walk(std::string_view bytes) {
  if (bytes.size() < needed_) return 0;
  transport_->ReadFrom(bytes.substr(0, call_bytes_.value), walked_);
  const Claims claims{static_cast<int32_t>(call_bytes_.value), kMaxElementsOfCall};
  try {
    WithProtocol(dialect_.compact, transport_, claims, [this](auto& protocol) {
      do {
        Step(protocol);
        walked_ = transport_->position();
      } while (!nests_.empty());
    });
  } catch (const OutOfBytes& shortage) {
    needed_ = shortage.needed;
    if (needed_ > call_bytes_.value) return TooLarge();
    return 0;
  } catch (const apache::thrift::TException& error) {
    const auto* const fault = dynamic_cast<const TProtocolException*>(&error);
    if (fault != nullptr && fault->getType() == TProtocolException::SIZE_LIMIT) return TooLarge();
    return Error(ErrorCode::kInvalidArgument, "the call is not valid Thrift: {}", error.what());
  }
  decoded_bytes_ = walked_ + (kBytesOfElement * elements_);
  needed_ = elements_ = 0;
  return std::exchange(walked_, 0);
}

// Passes one small piece, and changes nothing if its bytes run out.
template <typename Protocol>
void CallFinder::Step(Protocol& protocol) {
  if (nests_.empty()) {
    std::string method;
    protocol::TMessageType kind = protocol::T_CALL;
    int32_t sequence = 0;
    protocol.readMessageBegin(method, kind, sequence);
    nests_.emplace_back();
  } else if (const Nest nest = nests_.back(); nest.is_struct) {
    std::string name;
    TType type{};
    int16_t number = 0;
    protocol.readFieldBegin(name, type, number);
    type == protocol::T_STOP ? nests_.pop_back() : SkipOrEnter(protocol, type);
  } else if (nest.values_left == 0) {
    nests_.pop_back();
  } else {
    const size_t depth = nests_.size() - 1;
    SkipOrEnter(protocol, nest.types[nest.values_left % 2]);
    --nests_[depth].values_left;
  }
}

template <typename Protocol>
void CallFinder::SkipOrEnter(Protocol& protocol, uint8_t type) {
  TType key{};
  TType value{};
  uint32_t count = 0;
  switch (type) {
    case protocol::T_STRING: return SkipString(protocol);
    case protocol::T_STRUCT: return Enter({}, 0);
    case protocol::T_LIST:
    case protocol::T_SET:
      protocol.readListBegin(value, count);
      return Enter({false, count, {static_cast<uint8_t>(value), static_cast<uint8_t>(value)}}, count);
    case protocol::T_MAP:
      protocol.readMapBegin(key, value, count);
      return Enter({false, 2 * count, {static_cast<uint8_t>(key), static_cast<uint8_t>(value)}}, count);
    default: protocol.skip(static_cast<TType>(type));
  }
}

void CallFinder::Enter(Nest nest, uint32_t elements) {
  elements_ += elements;
  if (elements_ > kMaxElementsOfCall) throw TProtocolException(TProtocolException::SIZE_LIMIT);
  if (nests_.size() == kMaxDepth) throw TProtocolException(TProtocolException::DEPTH_LIMIT);
  nests_.push_back(nest);
}

Status CallFinder::TooLarge() const {
  return Error(ErrorCode::kRequestTooBig,
               "the call is too large: it may have {} bytes ({}) and {} elements; send smaller batches",
               call_bytes_.value, call_bytes_.key, kMaxElementsOfCall);
}

}  // namespace basalt::gateway
