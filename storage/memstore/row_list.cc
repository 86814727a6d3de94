#include "storage/memstore/row_list.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <new>
#include <thread>

#include "common/coding.h"
#include "common/prefetch.h"
#include "storage/key_order.h"

namespace basalt::storage {
namespace {

constexpr uint32_t kFanout = 28;
// Up to 10,000 rows or so.
constexpr uint8_t kLevelsThatStayCached = 3;
constexpr auto kRelaxed = std::memory_order_relaxed;

}  // namespace

// Leads to the rows from `low` up to `high`. Null is the list's start for the one, and its end for the other.
struct RowList::Node {
  // The row that entry `index` starts with.
  Row* RowAt(uint32_t index) const {
    return level == 0 ? static_cast<Row*>(targets[index].load(std::memory_order_acquire))
                      : ChildAt(index)->low;
  }
  Node* ChildAt(uint32_t index) const {
    return static_cast<Node*>(targets[index].load(std::memory_order_acquire));
  }
  uint32_t size() const { return count.load(std::memory_order_acquire); }

  void PrefetchAll() const { Prefetch({reinterpret_cast<const char*>(this), sizeof(Node)}); }

  // The last entry that starts below `key`. The first entry is taken to do so.
  uint32_t LastBelow(std::string_view key) const {
    PrefetchAll();
    const uint64_t wanted = Abbreviate(key, shared_bytes.load(kRelaxed));
    uint32_t found = 0;
    for (uint32_t left = size(); left > 1;) {
      const uint32_t half = left / 2;
      const uint64_t known = abbreviations[found + half].load(kRelaxed);
      bool is_below = known < wanted;
      if (known == wanted) [[unlikely]]
        is_below = Precedes(RowAt(found + half)->key(), key);
      // GCC would make a branch of `?:`, which is mispredicted every other time.
      found += half & -static_cast<uint32_t>(is_below);
      left -= half;
    }
    return found;
  }

  // `index` is at least 1, and there is room.
  void Insert(uint32_t index, void* target, std::string_view key) {
    const uint32_t old_count = size();
    for (uint32_t at = old_count; at > index; --at) {
      abbreviations[at].store(abbreviations[at - 1].load(kRelaxed), kRelaxed);
      targets[at].store(targets[at - 1].load(kRelaxed), std::memory_order_release);
    }
    abbreviations[index].store(Abbreviate(key, shared_bytes.load(kRelaxed)), kRelaxed);
    targets[index].store(target, std::memory_order_release);
    count.store(old_count + 1, std::memory_order_release);
  }

  // Leaves out of the abbreviations what all keys between `low` and `high` have in common.
  void Narrow() {
    if (low == nullptr || high == nullptr) return;
    const auto shared =
        static_cast<uint32_t>(std::ranges::mismatch(low->key(), high->key()).in1 - low->key().begin());
    if (shared == shared_bytes.load(kRelaxed)) return;
    for (uint32_t at = 1; at < size(); ++at) PrefetchLine(RowAt(at) + 1);
    shared_bytes.store(shared, kRelaxed);
    for (uint32_t at = 1; at < size(); ++at)
      abbreviations[at].store(Abbreviate(RowAt(at)->key(), shared), kRelaxed);
  }

  uint8_t level = 0;  // 0 for a leaf, whose targets are rows.
  std::atomic<uint32_t> count = 1;
  std::atomic<uint32_t> shared_bytes = 0;
  Row* low = nullptr;
  const Row* high = nullptr;  // Writer only.
  std::array<std::atomic<uint64_t>, kFanout> abbreviations{};
  std::array<std::atomic<void*>, kFanout> targets{};
};

RowList::Gap RowList::Find(std::optional<std::string_view> key) const {
  const auto is_below = [&](const Row* row) { return !key || Precedes(row->key(), *key); };
  const auto entry_in = [&](const Node* node) { return key ? node->LastBelow(*key) : node->size() - 1; };
  for (const Node* node; (node = root_.load(std::memory_order_acquire)) != nullptr;) {
    while (node->level > 0) node = node->ChildAt(entry_in(node));
    const uint32_t index = entry_in(node);
    if (index + 1 < node->size()) PrefetchLine(node->RowAt(index + 1));
    Row* before = node->RowAt(index);
    if (before == nullptr || is_below(before)) {
      // The list may have rows that the tree has not heard of yet.
      for (uint32_t steps = 0; steps < kFanout; ++steps) {
        Row* const after = before != nullptr ? before->next() : First();
        if (after == nullptr || !is_below(after)) return {before, after};
        before = after;
      }
    }
    std::this_thread::yield();
  }
  return {};
}

void RowList::PrefetchRows(const RowsToPrefetch& keys) const {
  const Node* const root = root_.load(std::memory_order_acquire);
  if (root == nullptr || root->level < kLevelsThatStayCached) return;
  absl::InlinedVector<const Node*, kRowsToPrefetch> nodes(keys.size(), root);
  for (uint8_t level = root->level; level > 0; --level) {
    for (size_t at = 0; at < keys.size(); ++at) {
      nodes[at] = nodes[at]->ChildAt(nodes[at]->LastBelow(keys[at]));
      nodes[at]->PrefetchAll();
    }
  }
  for (size_t at = 0; at < keys.size(); ++at) {
    const uint32_t index = nodes[at]->LastBelow(keys[at]);
    PrefetchLine(nodes[at]->RowAt(index));
    if (index + 1 < nodes[at]->size()) PrefetchLine(nodes[at]->RowAt(index + 1) + 1);
  }
}

RowList::Row& RowList::FindOrAdd(std::string_view key) {
  if (last_found_ != nullptr && SameKey(last_found_->key(), key)) return *last_found_;

  // Full nodes are split on the way down, so that each has room for what its child may hand up.
  Node* node = root_.load(kRelaxed);
  if (node == nullptr || node->size() == kFanout) {
    Node* const old_root = node;
    node = NewNode(old_root != nullptr ? old_root->level + 1 : 0, nullptr, nullptr);
    node->targets[0].store(old_root, kRelaxed);
    root_.store(node, std::memory_order_release);
  }
  uint32_t index = node->LastBelow(key);
  while (node->level > 0) {
    Node* const child = node->ChildAt(index);
    const uint32_t index_in_child = child->LastBelow(key);
    if (child->size() == kFanout) {
      SplitChild(*node, index);
      index = node->LastBelow(key);
    } else {
      node = child;
      index = index_in_child;
    }
  }

  Row* const before = node->RowAt(index);
  PrefetchLine(before);
  const Row* const after = index + 1 < node->size() ? node->RowAt(index + 1) : node->high;
  std::atomic<Row*>& link = before != nullptr ? before->link : first_;
  if (after != nullptr && SameKey(after->key(), key)) return *(last_found_ = link.load(kRelaxed));

  char* const memory = arena_.Allocate(sizeof(Row) + key.size());
  last_found_ = new (memory) Row{{}, link.load(kRelaxed), static_cast<uint32_t>(key.size())};
  PutBytes(memory + sizeof(Row), key);
  link.store(last_found_, std::memory_order_release);
  node->Insert(index + 1, last_found_, key);
  return *last_found_;
}

RowList::Node* RowList::NewNode(uint8_t level, Row* low, const Row* high) {
  return new (arena_.Allocate(sizeof(Node))) Node{.level = level, .low = low, .high = high};
}

void RowList::SplitChild(Node& parent, uint32_t index) {
  constexpr uint32_t kKept = kFanout / 2;
  Node& left = *parent.ChildAt(index);
  Node& right = *NewNode(left.level, left.RowAt(kKept), left.high);
  for (uint32_t at = kKept; at < kFanout; ++at) {
    right.abbreviations[at - kKept].store(left.abbreviations[at].load(kRelaxed), kRelaxed);
    right.targets[at - kKept].store(left.targets[at].load(kRelaxed), kRelaxed);
  }
  right.count.store(kFanout - kKept, kRelaxed);
  right.shared_bytes.store(left.shared_bytes.load(kRelaxed), kRelaxed);
  right.Narrow();
  parent.Insert(index + 1, &right, right.low->key());

  left.count.store(kKept, std::memory_order_release);
  left.high = right.low;
  left.Narrow();
}

}  // namespace basalt::storage
