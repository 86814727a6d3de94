#include "gateway/caller.h"

#include <utility>

namespace basalt::gateway {

void Caller::Wait::End(rpc::EventLoop& loop, const Status& status) {
  if (std::exchange(is_over, true)) return;
  loop.Cancel(timer);
  outcome.Set(status);
}

void Caller::Leave() {
  has_left_ = true;
  if (const std::shared_ptr<Wait> wait = wait_) wait->End(loop_, CheckPresent());
}

Status Caller::CheckPresent() const {
  return has_left_ ? Status(ErrorCode::kCancelled, "the client has gone") : Status();
}

bool Caller::Claim(size_t bytes) {
  if (claim_.Grow(bytes)) return true;
  wait_ = std::make_shared<Wait>();
  return claim_.Grow(bytes,
                     [&loop = loop_, wait = wait_] { loop.Post([&loop, wait] { wait->End(loop, {}); }); });
}

Future<Status> Caller::Room() {
  if (has_left_) wait_->End(loop_, CheckPresent());
  if (!wait_->is_over) {
    wait_->timer =
        loop_.RunAfter(rpc::kLongestWaitForMemory, [&loop = loop_, &replies = replies_, wait = wait_] {
          wait->End(loop, replies.Refusal("a large reply found no memory in time"));
        });
  }
  return wait_->outcome.future();
}

Status Caller::HoldOrRefuse(size_t bytes) {
  return TryHold(bytes) ? Status() : replies_.Refusal("a large call found no memory");
}

}  // namespace basalt::gateway
