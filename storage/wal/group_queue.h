#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "common/byte_buffer.h"
#include "storage/wal/log.h"

namespace basalt::storage {

// The records that a log has yet to write, laid out as the groups that it will write. Thread-safe, and
// without a lock: one compare-and-swap gives a record its position, and a place in the last group or a new
// group behind that. Whoever adds a record waits for no other thread.
class GroupQueue {
 public:
  struct Group {
    ByteBuffer bytes;  // Room for the header, then the records.
    LogPosition start = 0;
    LogPosition end = 0;  // Once it is taken.
    Group* previous = nullptr;
    std::atomic<uint64_t> joined_bytes = 0;  // Of the further records that have been copied in.
  };
  using Groups = std::vector<std::unique_ptr<Group>>;

  struct Added {
    LogPosition position = 0;
    bool began_group = false;
  };

  // A group is larger than `group_bytes` only if its first record has more than half of that.
  explicit GroupQueue(size_t group_bytes);
  ~GroupQueue();

  // As Log::Append.
  Added Add(size_t max_bytes, absl::FunctionRef<char*(char*)> encode);
  // Fills `groups` with all that are queued, oldest first, and returns the end. It waits for the records that
  // are being copied in.
  LogPosition Take(Groups& groups);
  // A few groups are kept as spares, for their memory.
  void Recycle(std::unique_ptr<Group> group);
  void FreeSpares();
  void Clear();

  LogPosition end() const { return tail_.load().end; }
  bool empty() const { return tail_.load().last == nullptr; }

 private:
  // Each group moves the end, so no tail occurs twice. Until a thread has moved the end, it must not look at
  // the last group, which may have been taken and freed.
  struct alignas(16) Tail {
    Group* last = nullptr;
    LogPosition end = 0;
  };

  Added JoinOrBegin(std::string_view record);
  // These take the tail as the caller last saw it, and leave the latest that they saw or made. The group
  // holds its first record, and is taken over on success.
  bool TryJoin(Tail& tail, std::string_view record);
  bool TryBegin(Tail& tail, std::unique_ptr<Group>& group);
  std::unique_ptr<Group> SpareOrNewGroup();

  // A record joins the last group unless it would take the end to or past a multiple of this power of two.
  // So the tail alone tells whether there is room, if a group has this much behind its first record.
  const size_t window_bytes_;
  // One instruction on x86-64. Elsewhere libatomic may have to use a lock.
  std::atomic<Tail> tail_;
  std::array<std::atomic<Group*>, 4> spares_{};
};

}  // namespace basalt::storage
