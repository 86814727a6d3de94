// Filters made of filters. Many filters count what they are shown, so which member is asked what, and when,
// decides the answer; all of that follows HBase.

#include <algorithm>
#include <utility>

#include "common/errors.h"
#include "storage/filter/filter_factory.h"

namespace basalt::storage {
namespace {

// Apart from kSeek, a verdict says two things: whether to include the cell, and how far to move on.
enum class Stride : uint8_t { kCell, kColumn, kRow };
constexpr int kStrides = 3;
static_assert(static_cast<int>(Verdict::kSkip) == kStrides &&
              static_cast<int>(Verdict::kSeek) == 2 * kStrides);

constexpr bool Includes(Verdict verdict) { return verdict < Verdict::kSkip; }
// A seek is only sure to pass this one cell.
constexpr Stride StrideOf(Verdict verdict) {
  return static_cast<Stride>(static_cast<int>(verdict) % kStrides);
}
constexpr Verdict VerdictOf(bool include, Stride stride) {
  return static_cast<Verdict>((include ? 0 : kStrides) + static_cast<int>(stride));
}

bool IsNearer(const SeekHint& a, const SeekHint& b, bool reversed) {
  if (a.row && b.row) return reversed ? *a.row > *b.row : *a.row < *b.row;
  if (a.row || b.row) return b.row.has_value();
  return a.qualifier != b.qualifier ? a.qualifier < b.qualifier : a.timestamp > b.timestamp;
}

// HBase's HintingFilter: one that may be asked about a cell that is already rejected, for the sake of its
// hint.
bool IsHinting(const Filter& filter) {
  return filter.As<PrefixFilter>() || filter.As<MultiRowRangeFilter>() || filter.As<FuzzyRowFilter>() ||
         filter.As<ColumnPrefixFilter>() || filter.As<MultipleColumnPrefixFilter>() ||
         filter.As<ColumnRangeFilter>() || filter.As<TimestampsFilter>();
}

struct Member {
  std::unique_ptr<ScanFilter> filter;
  bool hinting = false;
  // On the last cell of the present row.
  Verdict verdict = Verdict::kSkip;
  // Where that verdict leads, once it has been asked.
  std::optional<SeekHint> hint;

  ScanFilter* operator->() const { return filter.get(); }
};

class List : public ScanFilter {
 public:
  List(std::vector<Member> members, bool reversed) : members_(std::move(members)), reversed_(reversed) {}

  void EditRow(std::vector<CellView>& cells) override {
    for (Member& member : members_) member->EditRow(cells);
  }
  void Reset() override {
    for (Member& member : members_) {
      member->Reset();
      member.verdict = Verdict::kSkip;
    }
  }
  bool JudgesWholeRows() const override {
    return std::ranges::any_of(members_, &ScanFilter::JudgesWholeRows, &Member::filter);
  }
  bool NeedsFamily(std::string_view family) const override {
    return std::ranges::any_of(members_, [&](const Member& member) { return member->NeedsFamily(family); });
  }
  bool AffectsLaterRows() const override {
    return std::ranges::any_of(members_, &ScanFilter::AffectsLaterRows, &Member::filter);
  }

 protected:
  std::vector<Member> members_;
  const bool reversed_;
};

class MustPassAll final : public List {
 public:
  using List::List;

  bool RejectsRowKey(std::string_view row) override {
    bool rejected = false;
    bool may_seek = false;
    for (Member& member : members_) {
      if (member->IsDone()) return true;
      if (member->RejectsRowKey(row)) {
        rejected = true;
      } else if (member.hinting) {
        may_seek = true;
      }
    }
    return rejected && !may_seek;
  }

  Verdict Judge(const CellView& cell) override {
    bool include = true;
    bool seek = false;
    Stride stride = Stride::kCell;
    for (Member& member : members_) {
      if (include) {
        member.verdict = member->IsDone() ? Verdict::kNextRow : member->Judge(cell);
        include = Includes(member.verdict);
        stride = std::max(stride, StrideOf(member.verdict));
      } else {
        member.verdict = member.hinting ? member->Judge(cell) : Verdict::kSkip;
      }
      seek = seek || member.verdict == Verdict::kSeek;
    }
    return seek ? Verdict::kSeek : VerdictOf(include, stride);
  }

  std::optional<SeekHint> Hint(const CellView& cell) override {
    std::optional<SeekHint> farthest;
    for (Member& member : members_) {
      if (member.verdict != Verdict::kSeek || member->IsDone()) continue;
      std::optional<SeekHint> hint = member->Hint(cell);
      if (hint && (!farthest || IsNearer(*farthest, *hint, reversed_))) farthest = std::move(hint);
    }
    return farthest;
  }

  void Transform(CellView& cell) override {
    for (Member& member : members_) member->Transform(cell);
  }
  bool RejectsRow() override {
    return std::ranges::any_of(members_, &ScanFilter::RejectsRow, &Member::filter);
  }
  bool IsDone() override { return std::ranges::any_of(members_, &ScanFilter::IsDone, &Member::filter); }

  // A member that has rejected the row hides the rest of it from the members after it, but not from those
  // before.
  bool HasRejectedRow() const override {
    for (const Member& member : members_) {
      if (member->HasRejectedRow()) return true;
      if (member->AffectsLaterRows()) return false;
    }
    return false;
  }
};

class MustPassOne final : public List {
 public:
  using List::List;

  bool RejectsRowKey(std::string_view row) override {
    bool rejected = true;
    for (Member& member : members_) {
      if (!member->IsDone() && !member->RejectsRowKey(row)) rejected = false;
    }
    return rejected;
  }

  Verdict Judge(const CellView& cell) override {
    bool asked = false;
    bool include = false;
    bool all_seek = true;
    bool remember = false;
    Stride stride = Stride::kRow;
    for (Member& member : members_) {
      if (member->IsDone()) {
        member.verdict = Verdict::kSkip;
        continue;
      }
      const Verdict verdict = member.verdict = VerdictOn(cell, member);
      asked = true;
      include = include || Includes(verdict);
      all_seek = all_seek && verdict == Verdict::kSeek;
      remember = remember || (verdict != Verdict::kInclude && verdict != Verdict::kSkip);
      stride = std::min(stride, StrideOf(verdict));
    }
    if (remember) {
      last_family_ = cell.family;
      last_qualifier_ = cell.qualifier;
      last_timestamp_ = cell.timestamp;
    }
    if (!asked) return Verdict::kSkip;
    return all_seek ? Verdict::kSeek : VerdictOf(include, stride);
  }

  std::optional<SeekHint> Hint(const CellView& cell) override {
    std::optional<SeekHint> nearest;
    for (Member& member : members_) {
      if (member->IsDone()) continue;
      std::optional<SeekHint> hint = member->Hint(cell);
      if (!hint) return std::nullopt;
      if (!nearest || IsNearer(*hint, *nearest, reversed_)) nearest = std::move(hint);
    }
    return nearest;
  }

  void Transform(CellView& cell) override {
    for (Member& member : members_) {
      if (Includes(member.verdict)) member->Transform(cell);
    }
  }
  bool RejectsRow() override {
    return std::ranges::all_of(members_, &ScanFilter::RejectsRow, &Member::filter);
  }
  bool IsDone() override { return std::ranges::all_of(members_, &ScanFilter::IsDone, &Member::filter); }

 private:
  // A member is not shown the cells that it asked to pass over, although the others keep the scan there.
  Verdict VerdictOn(const CellView& cell, Member& member) {
    if (member.verdict == Verdict::kSeek) {
      if (!member.hint)
        member.hint = member->Hint({cell.row, last_family_, last_qualifier_, last_timestamp_});
      if (member.hint && IsBefore(cell, *member.hint)) return Verdict::kSeek;
    } else if (const Stride stride = StrideOf(member.verdict);
               stride != Stride::kCell && cell.family == last_family_) {
      if (stride == Stride::kRow || cell.qualifier == last_qualifier_) return VerdictOf(false, stride);
    }
    member.hint.reset();
    return member->Judge(cell);
  }

  bool IsBefore(const CellView& cell, const SeekHint& hint) const {
    if (hint.row) return reversed_ ? cell.row >= *hint.row : cell.row < *hint.row;
    if (cell.family != last_family_) return false;
    return cell.qualifier != hint.qualifier ? cell.qualifier < hint.qualifier
                                            : cell.timestamp > hint.timestamp;
  }

  std::string last_family_;
  std::string last_qualifier_;
  Timestamp last_timestamp_ = 0;
};

// Passes cells to another filter and notes whether it has answered anything but a plain kInclude. As in
// HBase, that filter's hints and its EditRow are not used.
class Watcher : public ScanFilter {
 public:
  explicit Watcher(std::unique_ptr<ScanFilter> inner) : inner_(std::move(inner)) {}

  Verdict Judge(const CellView& cell) override {
    const Verdict verdict = inner_->Judge(cell);
    Note(verdict != Verdict::kInclude);
    return verdict;
  }
  void Transform(CellView& cell) override { inner_->Transform(cell); }
  bool JudgesWholeRows() const override { return true; }
  bool NeedsFamily(std::string_view family) const override { return inner_->NeedsFamily(family); }

 protected:
  bool Note(bool rejected) {
    has_rejected_ = has_rejected_ || rejected;
    return rejected;
  }

  const std::unique_ptr<ScanFilter> inner_;
  bool has_rejected_ = false;
};

class Skip final : public Watcher {
 public:
  using Watcher::Watcher;

  bool RejectsRow() override { return has_rejected_; }
  void Reset() override {
    inner_->Reset();
    has_rejected_ = false;
  }
  bool AffectsLaterRows() const override { return inner_->AffectsLaterRows(); }
};

class WhileMatch final : public Watcher {
 public:
  using Watcher::Watcher;

  bool RejectsRowKey(std::string_view row) override { return IsDone() || Note(inner_->RejectsRowKey(row)); }
  bool RejectsRow() override { return Note(inner_->RejectsRow()); }
  void Reset() override { inner_->Reset(); }
  bool IsDone() override { return has_rejected_ || inner_->IsDone(); }
  bool AffectsLaterRows() const override { return true; }
};

// HBase does not tell a watched filter that the scan is reversed.
template <typename T>
StartedFilter StartWatching(const Filter& watched, const FilterContext& context) {
  BASALT_ASSIGN(auto inner, StartAny(watched, {.failure = context.failure,
                                               .held_bytes = context.held_bytes,
                                               .depth = context.depth + 1}));
  return std::make_unique<T>(std::move(inner));
}

}  // namespace

StartedFilter Start(const FilterList& filter, const FilterContext& context) {
  if (filter.filters.empty()) return std::make_unique<ScanFilter>();
  const FilterContext inside{context.failure, context.held_bytes, context.reversed, !context.reversed,
                             context.depth + 1};
  std::vector<Member> members;
  members.reserve(filter.filters.size());
  for (const Filter& member : filter.filters) {
    BASALT_ASSIGN(auto started, StartAny(member, inside));
    members.push_back({.filter = std::move(started), .hinting = IsHinting(member)});
  }
  if (filter.op == FilterList::Operator::kMustPassAll) {
    return std::make_unique<MustPassAll>(std::move(members), context.reversed);
  }
  return std::make_unique<MustPassOne>(std::move(members), context.reversed);
}

StartedFilter Start(const SkipFilter& filter, const FilterContext& context) {
  return StartWatching<Skip>(filter.filter, context);
}

StartedFilter Start(const WhileMatchFilter& filter, const FilterContext& context) {
  return StartWatching<WhileMatch>(filter.filter, context);
}

}  // namespace basalt::storage
