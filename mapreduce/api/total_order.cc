#include "basalt/mapreduce/total_order.h"

#include <algorithm>
#include <cmath>

#include "common/errors.h"
#include "common/spelling.h"
#include "mapreduce/api/sampling.h"
#include "mapreduce/formats/sequence_reader.h"
#include "mapreduce/io/output_file.h"
#include "mapreduce/io/text.h"

namespace basalt::mapreduce {
namespace {

using Keys = std::vector<std::string>;

constexpr size_t kByteValues = 256;
constexpr size_t kMaxTrieNodes = 256 * kByteValues;

auto LessBy(const internal::KeyOrder& order) {
  return [&order](std::string_view a, std::string_view b) { return order ? order(a, b) < 0 : a < b; };
}

// The ranks are those of Hadoop's InputSampler, which reckons in floats. Where it would repeat a key, and the
// job then fail, this takes the next higher one.
Keys ChoosePoints(Keys sample, uint32_t partitions, const internal::KeyOrder& order) {
  std::ranges::sort(sample, LessBy(order));
  const float step = static_cast<float>(sample.size()) / static_cast<float>(partitions);
  Keys points;
  for (uint32_t partition = 1; partition < partitions; ++partition) {
    auto point = sample.begin() +
                 std::min<ptrdiff_t>(std::lround(step * static_cast<float>(partition)), std::ssize(sample));
    if (!points.empty()) point = std::upper_bound(point, sample.end(), points.back(), LessBy(order));
    if (point == sample.end()) break;
    points.push_back(*point);
  }
  return points;
}

Result<Keys> ReadPoints(Files& files, const std::string& path, const internal::KeyConversion& conversion) {
  BASALT_ASSIGN(auto file, files.Open(path));
  BASALT_ASSIGN(const auto reader, SequenceReader::Open(path, std::move(file)));
  if (reader->kind().key_class != conversion.class_name) {
    return Error(ErrorCode::kInvalidArgument, "the keys in {} are {}, but the job's are {}", path,
                 Shown(reader->kind().key_class), Shown(conversion.class_name));
  }
  Keys points;
  for (std::string_view key, value;;) {
    BASALT_ASSIGN(const bool found, reader->Next(key, value));
    if (!found) return points;
    std::optional<std::string> point = conversion.from_writable(key);
    if (!point) return Error(ErrorCode::kCorruption, "{}: a key does not fit its class", reader->Where());
    points.push_back(*std::move(point));
  }
}

Status WritePoints(Files& files, const std::string& path, const Keys& points,
                   const internal::KeyConversion& conversion) {
  BASALT_ASSIGN(auto file, OutputFile::Create(files, path));
  const auto writer = internal::NewSequenceWriter(
      std::move(file), {std::string(conversion.class_name), std::string(Writable<Null>::kClassName)});
  for (const std::string& point : points) BASALT_TRY(writer->Write(conversion.to_writable(point), {}));
  return writer->Close();
}

}  // namespace

internal::SplitPoints::SplitPoints(std::string_view plan, KeyOrder order)
    : points_(*Deserialize<Keys>(plan)),
      order_(std::move(order)),
      nodes_{{0, static_cast<uint32_t>(points_.size())}} {
  if (!order_) BuildTrie();
}

// Level by level, so that the limit on nodes leaves only the deepest ranges to a search.
void internal::SplitPoints::BuildTrie() {
  std::vector<size_t> depths{0};
  for (size_t index = 0; index < nodes_.size() && nodes_.size() < kMaxTrieNodes; ++index) {
    const Node node = nodes_[index];
    if (node.end - node.first < 2) continue;
    const size_t depth = depths[index];
    nodes_[index].children = static_cast<uint32_t>(nodes_.size());
    uint32_t next = node.first;
    // A point that ends here lies below every key that goes on.
    if (points_[next].size() == depth) ++next;
    for (size_t byte = 0; byte < kByteValues; ++byte) {
      const uint32_t first = next;
      while (next < node.end && static_cast<uint8_t>(points_[next][depth]) == byte) ++next;
      nodes_.push_back({first, next});
      depths.push_back(depth + 1);
    }
  }
}

uint32_t internal::SplitPoints::Find(std::string_view key) const {
  const Node* node = nodes_.data();
  for (size_t depth = 0; node->children != 0 && depth < key.size(); ++depth)
    node = &nodes_[node->children + static_cast<uint8_t>(key[depth])];
  const auto above =
      std::upper_bound(points_.begin() + node->first, points_.begin() + node->end, key, LessBy(order_));
  return static_cast<uint32_t>(above - points_.begin());
}

Result<std::string> TotalOrderPartitioner::PlanEncoded(const internal::Planning& planning,
                                                       const internal::KeyConversion& conversion) const {
  if (!path_.empty() && conversion.class_name.empty())
    return Status(ErrorCode::kUnsupported, "a partition file needs a type of key that has a Writable");
  Files& files = planning.environment.files();
  const uint32_t reducers = planning.step.reducers;
  const internal::KeyOrder order = planning.step.order;
  if (sampler_) {
    BASALT_ASSIGN(Keys sample, SampleKeys(planning, *sampler_));
    const Keys points = ChoosePoints(std::move(sample), reducers, order);
    if (!path_.empty()) BASALT_TRY(WritePoints(files, path_, points, conversion));
    return Serialize(points);
  }

  BASALT_ASSIGN(const Keys points,
                path_.empty() ? Result<Keys>(points_) : ReadPoints(files, path_, conversion));
  const std::string source = path_.empty() ? "the partitioner" : path_;
  if (points.size() + 1 != reducers) {
    return Error(ErrorCode::kInvalidArgument, "{} has {}, which suits {}, but the job has {}", source,
                 Counted(points.size(), "split point"), Counted(points.size() + 1, "reducer"), reducers);
  }
  if (std::ranges::adjacent_find(points, std::not_fn(LessBy(order))) != points.end())
    return Error(ErrorCode::kInvalidArgument, "the split points of {} are not in the job's sort order",
                 source);
  return Serialize(points);
}

}  // namespace basalt::mapreduce
