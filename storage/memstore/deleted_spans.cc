#include "storage/memstore/deleted_spans.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "basalt/bytes.h"

namespace basalt::storage {
namespace {

// Several hundred spans with usual keys.
constexpr size_t kMostBytes = 128 << 10;
constexpr uint32_t kNotesToSettle = 16;

size_t BytesOf(const ColumnKey& key) { return key.row.size() + key.qualifier.size(); }

using ColumnView = std::pair<std::string_view, std::string_view>;

ColumnView ViewOf(const ColumnKey& key) { return {key.row, key.qualifier}; }

auto FirstEndingAfter(auto& spans, const ColumnView& key) {
  return std::ranges::partition_point(spans, [&](const auto& span) { return ViewOf(span.end) <= key; });
}

}  // namespace

void DeletedSpans::NoteDeleted(const ColumnKey& start, const ColumnKey& end, const Reader& reader) {
  const MutexLock lock(mutex_);
  if (reader.generation < generation_ || start >= end) return;
  if (std::exchange(generation_, reader.generation) != reader.generation) spans_.clear();
  has_spans_ = true;
  const SequenceId last_put = last_put_;

  size_t index = SplitAt(start);
  SplitAt(end);
  for (ColumnKey reached = start; reached < end; reached = spans_[index++].end) {
    const ColumnKey& next = index < spans_.size() ? std::min(spans_[index].start, end) : end;
    if (reached < next) {
      Span unwatched{reached, next, last_put};
      spans_.insert(spans_.begin() + static_cast<ptrdiff_t>(index), std::move(unwatched));
    }
    if (Span& span = spans_[index]; !span.is_confirmed && span.since <= reader.read_point) {
      span.is_confirmed = true;
      span.since = reader.read_point;
    }
  }
  if (++notes_ % kNotesToSettle == 0)
    settled_ = std::exchange(settling_, std::max(settling_, reader.read_point));
  Tidy();
}

DeletedSpans::Jump DeletedSpans::JumpForwards(const ColumnKey& from, const Reader& reader) const {
  const MutexLock lock(mutex_);
  if (reader.generation != generation_) return {from};
  const ColumnKey* to = &from;
  for (auto span = FirstEndingAfter(spans_, ViewOf(from)); span != spans_.end(); ++span) {
    if (!span->HoldsAt(reader.read_point)) continue;
    if (span->start > *to) return {*to, span->start.row};
    to = &span->end;
  }
  return {*to};
}

DeletedSpans::Jump DeletedSpans::JumpBackwards(const ColumnKey& from, const Reader& reader) const {
  const MutexLock lock(mutex_);
  if (reader.generation != generation_) return {from};
  const ColumnKey* to = &from;
  const auto above = std::ranges::lower_bound(spans_, from, {}, &Span::start);
  for (auto span = std::make_reverse_iterator(above); span != spans_.rend(); ++span) {
    if (!span->HoldsAt(reader.read_point)) continue;
    if (span->end < *to) return {*to, span->end.row};
    to = &span->start;
  }
  return {*to};
}

void DeletedSpans::CutOut(std::string_view row, std::string_view qualifier) {
  const MutexLock lock(mutex_);
  const ColumnView column(row, qualifier);
  const auto span = FirstEndingAfter(spans_, column);
  if (span == spans_.end() || ViewOf(span->start) > column) return;
  const size_t index = SplitAt({std::string(row), std::string(qualifier)});
  SplitAt({std::string(row), RowAfter(qualifier)});
  spans_.erase(spans_.begin() + static_cast<ptrdiff_t>(index));
  Tidy();
}

size_t DeletedSpans::SplitAt(const ColumnKey& key) {
  auto span = FirstEndingAfter(spans_, ViewOf(key));
  if (span != spans_.end() && span->start < key) {
    Span right = *span;
    right.start = span->end = key;
    span = spans_.insert(std::next(span), std::move(right));
  }
  return span - spans_.begin();
}

bool DeletedSpans::MayJoin(const Span& left, const Span& right) const {
  if (left.is_confirmed != right.is_confirmed || left.end != right.start) return false;
  return !left.is_confirmed || left.since == right.since || std::max(left.since, right.since) <= settled_;
}

void DeletedSpans::Tidy() {
  size_t kept = 0;
  size_t bytes = 0;
  for (Span& span : spans_) {
    if (kept > 0 && MayJoin(spans_[kept - 1], span)) {
      spans_[kept - 1].end = std::move(span.end);
      spans_[kept - 1].since = std::max(spans_[kept - 1].since, span.since);
      continue;
    }
    bytes += sizeof(Span) + BytesOf(span.start) + BytesOf(span.end);
    if (Span& place = spans_[kept++]; &place != &span) place = std::move(span);
  }
  spans_.resize(bytes <= kMostBytes ? kept : 0);
  if (!spans_.empty()) return;
  spans_.shrink_to_fit();
  has_spans_ = false;
}

}  // namespace basalt::storage
