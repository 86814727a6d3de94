#pragma once

// The bytes that a stream has received and those that it has yet to send.

#include <algorithm>
#include <deque>
#include <memory>
#include <span>
#include <string_view>

#include "common/byte_buffer.h"

namespace basalt::rpc {

// The memory for a message of which a part has arrived. A few large steps copy little, and a peer still
// cannot take much by merely claiming a length.
inline size_t RoomFor(size_t arrived_bytes, size_t whole_bytes) {
  return std::min(whole_bytes, 16 * arrived_bytes);
}

// Holds unconsumed bytes in one piece. It grows only as they arrive, and never moves bytes that are pinned.
class InputBuffer {
 public:
  // `spare` is shared with other buffers of the same thread.
  explicit InputBuffer(ByteBuffer& spare) : spare_(spare) {}

  // Where to read into; never empty.
  std::span<char> Room();
  // Lets go of the memory that a large message needed. Room does so too.
  void Shrink();
  void Commit(size_t count) { buffer_->CommitUpTo(buffer_->data() + buffer_->size() + count); }

  std::string_view unconsumed() const { return buffer_->view().substr(consumed_); }
  void Consume(size_t count) { consumed_ += count; }
  // The size of the message that the unconsumed bytes begin; 0 if it is not known.
  void Expect(size_t whole_bytes) { whole_bytes_ = whole_bytes; }
  std::shared_ptr<const void> Pin() const { return buffer_; }

 private:
  void MoveToNewBuffer(size_t capacity);

  ByteBuffer& spare_;
  std::shared_ptr<ByteBuffer> buffer_ = std::make_shared<ByteBuffer>();
  size_t consumed_ = 0;
  size_t whole_bytes_ = 0;
};

// Gathers small pieces into one buffer, and takes over large ones.
class OutputQueue {
 public:
  OutputQueue() : chunks_(1) {}

  ByteBuffer& Tail();
  void Append(ByteBuffer bytes);

  size_t size() const { return sealed_bytes_ + chunks_.back().size() - sent_of_first_; }
  // Fills `pieces` with the first unsent bytes, and returns the part of it that was used.
  std::span<std::string_view> Peek(std::span<std::string_view> pieces) const;
  void Consume(size_t count);

 private:
  void SealTail();

  std::deque<ByteBuffer> chunks_;  // The last one is the tail.
  size_t sealed_bytes_ = 0;
  size_t sent_of_first_ = 0;
};

}  // namespace basalt::rpc
