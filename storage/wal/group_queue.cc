#include "storage/wal/group_queue.h"

#include <algorithm>
#include <bit>
#include <thread>
#include <utility>

#include "common/coding.h"
#include "common/errors.h"
#include "storage/wal/segment_format.h"

namespace basalt::storage {
namespace {

using Group = GroupQueue::Group;

// Of the buffer in which a thread encodes its records.
constexpr size_t kMostBytesKeptByThread = 64 << 10;

std::unique_ptr<Group> NewGroup(size_t capacity) {
  auto group = std::make_unique<Group>();
  group->bytes.CommitUpTo(group->bytes.Reserve(capacity) + kGroupHeaderBytes);
  return group;
}

void AppendRecord(size_t max_bytes, absl::FunctionRef<char*(char*)> encode, ByteBuffer& out) {
  char* const length = out.Reserve(kRecordLengthBytes + max_bytes);
  char* const record = length + kRecordLengthBytes;
  const size_t size = encode(record) - record;
  BASALT_CHECK(size <= max_bytes && size <= kMaxLogRecordBytes);
  PutBigEndian(length, static_cast<uint32_t>(size));
  out.CommitUpTo(record + size);
}

}  // namespace

GroupQueue::GroupQueue(size_t group_bytes) : window_bytes_(std::bit_floor(group_bytes / 2)) {}

GroupQueue::~GroupQueue() {
  Clear();
  FreeSpares();
}

GroupQueue::Added GroupQueue::Add(size_t max_bytes, absl::FunctionRef<char*(char*)> encode) {
  const size_t most_bytes = kGroupHeaderBytes + kRecordLengthBytes + max_bytes;
  if (most_bytes > window_bytes_) {
    std::unique_ptr<Group> group = NewGroup(most_bytes + window_bytes_);
    AppendRecord(max_bytes, encode, group->bytes);
    Tail tail = tail_;
    while (!TryBegin(tail, group)) {
    }
    return {.position = tail.end, .began_group = true};
  }
  // Its place depends on its size, which only encoding tells.
  thread_local ByteBuffer record;
  record.Truncate(0);
  AppendRecord(max_bytes, encode, record);
  const Added added = JoinOrBegin(record.view());
  if (record.capacity() > kMostBytesKeptByThread) record = {};
  return added;
}

GroupQueue::Added GroupQueue::JoinOrBegin(std::string_view record) {
  std::unique_ptr<Group> own;
  Tail tail = tail_;
  while (!TryJoin(tail, record)) {
    if (own == nullptr) {
      own = SpareOrNewGroup();
      own->bytes.Append(record);
    }
    if (TryBegin(tail, own)) return {.position = tail.end, .began_group = true};
  }
  if (own != nullptr) Recycle(std::move(own));
  return {.position = tail.end};
}

bool GroupQueue::TryJoin(Tail& tail, std::string_view record) {
  do {
    if (tail.last == nullptr || (tail.end ^ (tail.end + record.size())) >= window_bytes_) return false;
  } while (!tail_.compare_exchange_weak(tail, {tail.last, tail.end + record.size()}));
  Group& group = *tail.last;
  PutBytes(group.bytes.data() + kGroupHeaderBytes + (tail.end - group.start), record);
  group.joined_bytes.fetch_add(record.size(), std::memory_order_release);
  tail.end += record.size();
  return true;
}

bool GroupQueue::TryBegin(Tail& tail, std::unique_ptr<Group>& group) {
  group->previous = tail.last;
  group->start = tail.end;
  const LogPosition end = tail.end + group->bytes.size() - kGroupHeaderBytes;
  if (!tail_.compare_exchange_strong(tail, {group.get(), end})) return false;
  tail = {group.release(), end};
  return true;
}

LogPosition GroupQueue::Take(Groups& groups) {
  Tail tail = tail_;
  while (!tail_.compare_exchange_weak(tail, {nullptr, tail.end})) {
  }
  groups.clear();
  LogPosition end = tail.end;
  for (Group* group = tail.last; group != nullptr; group = group->previous) {
    const size_t size = kGroupHeaderBytes + (end - group->start);
    while (group->bytes.size() + group->joined_bytes.load(std::memory_order_acquire) != size)
      std::this_thread::yield();
    group->bytes.CommitUpTo(group->bytes.data() + size);
    group->end = std::exchange(end, group->start);
    groups.emplace_back(group);
  }
  std::ranges::reverse(groups);
  return tail.end;
}

void GroupQueue::Recycle(std::unique_ptr<Group> group) {
  if (group->bytes.capacity() != 2 * window_bytes_) return;
  group->bytes.Truncate(kGroupHeaderBytes);
  group->joined_bytes = 0;
  for (std::atomic<Group*>& spare : spares_) {
    group.reset(spare.exchange(group.release()));
    if (group == nullptr) return;
  }
}

void GroupQueue::FreeSpares() {
  for (std::atomic<Group*>& spare : spares_) delete spare.exchange(nullptr);
}

void GroupQueue::Clear() {
  Groups unwanted;
  Take(unwanted);
}

std::unique_ptr<Group> GroupQueue::SpareOrNewGroup() {
  for (std::atomic<Group*>& spare : spares_) {
    if (Group* const group = spare.exchange(nullptr)) return std::unique_ptr<Group>(group);
  }
  return NewGroup(2 * window_bytes_);
}

}  // namespace basalt::storage
