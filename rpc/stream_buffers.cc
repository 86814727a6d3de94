#include "rpc/stream_buffers.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace basalt::rpc {
namespace {

// A connection that is idle, or makes one small call at a time, never needs more than its first buffer.
constexpr size_t kFirstInputBytes = 4 << 10;
constexpr size_t kUsualInputBytes = 32 << 10;
constexpr size_t kSmallestReadBytes = 4 << 10;
constexpr size_t kLargestSpareBytes = 8 << 20;

constexpr size_t kLargestCopiedBytes = 32 << 10;
constexpr size_t kLargestTailBytes = 256 << 10;
constexpr size_t kLargestIdleTailBytes = 64 << 10;

}  // namespace

void InputBuffer::Shrink() {
  const size_t capacity = buffer_->capacity();
  if (capacity > kUsualInputBytes && consumed_ > 0 && unconsumed().size() <= capacity / 16)
    MoveToNewBuffer(std::max(kUsualInputBytes, 2 * unconsumed().size()));
}

std::span<char> InputBuffer::Room() {
  Shrink();
  const std::string_view rest = unconsumed();
  const size_t capacity = buffer_->capacity();
  const bool pinned = buffer_.use_count() > 1;
  const bool nearly_full = capacity - buffer_->size() < std::min(kSmallestReadBytes, capacity / 2);
  if (capacity == 0) {
    buffer_->Reserve(kFirstInputBytes);
  } else if (capacity < kUsualInputBytes && nearly_full) {
    MoveToNewBuffer(kUsualInputBytes);
  } else if (!pinned && consumed_ > 0 && (rest.empty() || (nearly_full && rest.size() <= capacity / 2))) {
    std::memmove(buffer_->data(), rest.data(), rest.size());
    buffer_->Truncate(rest.size());
    consumed_ = 0;
  } else if (nearly_full) {
    const bool knows_end = whole_bytes_ > std::max(rest.size(), kUsualInputBytes);
    MoveToNewBuffer(std::max(kUsualInputBytes, knows_end
                                                   ? RoomFor(rest.size(), whole_bytes_) + kSmallestReadBytes
                                                   : 2 * rest.size()));
  }
  return {buffer_->data() + buffer_->size(), buffer_->capacity() - buffer_->size()};
}

void InputBuffer::MoveToNewBuffer(size_t capacity) {
  auto next = std::make_shared<ByteBuffer>();
  if (capacity > kUsualInputBytes && spare_.capacity() >= capacity) *next = std::move(spare_);
  next->Reserve(capacity);
  next->Append(unconsumed());

  const size_t old_capacity = buffer_->capacity();
  if (buffer_.use_count() == 1 && old_capacity > spare_.capacity() && old_capacity <= kLargestSpareBytes) {
    spare_ = std::move(*buffer_);
    spare_.Truncate(0);
  }
  buffer_ = std::move(next);
  consumed_ = 0;
}

ByteBuffer& OutputQueue::Tail() {
  if (chunks_.back().size() >= kLargestTailBytes) SealTail();
  return chunks_.back();
}

void OutputQueue::SealTail() {
  sealed_bytes_ += chunks_.back().size();
  chunks_.emplace_back();
}

void OutputQueue::Append(ByteBuffer bytes) {
  // Only the size counts against the memory for replies.
  if (bytes.size() <= kLargestCopiedBytes || bytes.size() < bytes.capacity() / 2) {
    Tail().Append(bytes.view());
    return;
  }
  if (!chunks_.back().empty()) SealTail();
  chunks_.back() = std::move(bytes);
  SealTail();
}

std::span<std::string_view> OutputQueue::Peek(std::span<std::string_view> pieces) const {
  const size_t count = std::min(pieces.size(), chunks_.size());
  for (size_t i = 0; i < count; ++i) pieces[i] = chunks_[i].view();
  pieces[0].remove_prefix(sent_of_first_);
  return pieces.first(count);
}

void OutputQueue::Consume(size_t count) {
  sent_of_first_ += count;
  while (chunks_.size() > 1 && sent_of_first_ >= chunks_.front().size()) {
    sent_of_first_ -= chunks_.front().size();
    sealed_bytes_ -= chunks_.front().size();
    chunks_.pop_front();
  }
  if (size() > 0) return;
  sent_of_first_ = 0;
  ByteBuffer& tail = chunks_.back();
  tail.Truncate(0);
  if (tail.capacity() > kLargestIdleTailBytes) tail = {};
}

}  // namespace basalt::rpc
