#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/status.h"
#include "gateway/options.h"

namespace basalt::gateway {

class MemoryTransport;

// In all the lists and maps of one call. Each takes up to a hundred bytes once it is read, however few it
// took on the way.
inline constexpr int32_t kMaxElementsOfCall = 1 << 21;

// The dialect that a connection's first bytes are in; nothing if they are not Thrift.
inline constexpr size_t kBytesThatTellTheDialect = 5;
std::optional<Dialect> DialectOf(std::string_view bytes);

// Finds where a call ends. Without frames only its contents tell, so this walks over them as they arrive, and
// goes on where it had to stop.
class CallFinder {
 public:
  CallFinder(Dialect dialect, Limit call_bytes, std::shared_ptr<MemoryTransport> transport);

  // `bytes` begin with a call, the same one until it has been found. Returns its length, or 0 if more must
  // arrive. After an error, no later call can be found.
  Result<size_t> Find(std::string_view bytes);
  // Of the call that has not been found yet; without frames, a guess.
  size_t LikelyLength(std::string_view bytes) const;
  // Roughly what the call that was found takes once it is read.
  size_t decoded_bytes() const { return decoded_bytes_; }

 private:
  // A struct, list or map that has begun and not ended.
  struct Nest {
    bool is_struct = true;
    uint32_t values_left = 0;
    // Of the values, by whether an even or an odd number is left.
    uint8_t types[2] = {};
  };

  Result<size_t> FindFrame(std::string_view bytes);
  Result<size_t> Walk(std::string_view bytes);
  template <typename Protocol>
  void Step(Protocol& protocol);
  template <typename Protocol>
  void SkipOrEnter(Protocol& protocol, uint8_t type);
  void Enter(Nest nest, uint32_t elements);
  Status TooLarge() const;

  const Dialect dialect_;
  const Limit call_bytes_;
  const std::shared_ptr<MemoryTransport> transport_;

  size_t walked_ = 0;
  size_t needed_ = 0;
  uint64_t elements_ = 0;
  size_t decoded_bytes_ = 0;
  std::vector<Nest> nests_;
};

}  // namespace basalt::gateway
