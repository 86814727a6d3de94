#pragma once

// Tables of Basalt or HBase, in the cluster that the job's configuration names.

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "basalt/client.h"
#include "basalt/mapreduce/partitioners.h"
#include "basalt/mapreduce/sequence_files.h"
#include "basalt/mapreduce/total_order.h"

namespace basalt::mapreduce {

// The rows of any scan, by their keys. There is a split for each region that the scan touches; it is a range
// of rows, so it stays right however the regions split, merge or move. A scan with a limit is one split.
class TableInputFormat final : public InputFormat<std::string_view, Row> {
 public:
  explicit TableInputFormat(std::string table, Scan scan = {})
      : table_(std::move(table)), scan_(std::move(scan)) {}

  // In another cluster than the job's.
  TableInputFormat& In(Client client) {
    client_ = std::move(client);
    return *this;
  }

  Result<std::vector<std::string>> Splits(Environment& environment) const override;
  Result<std::unique_ptr<RecordReader<Key, Value>>> Open(Environment& environment,
                                                         std::string_view split) const override;

 private:
  Result<Table> OpenTable(const Environment& environment) const;

  std::string table_;
  Scan scan_;
  std::optional<Client> client_;
};

// Writes each value to a table that exists, and ignores the keys. A value is a Put, a Delete or another
// RowChange; or a Row, whose cells are stored as they are, with FSYNC_WAL. What a failed task has written
// stays. So a task that Hadoop runs again fails at a change that would take effect twice, such as an
// increment.
class TableOutputFormat {
 public:
  explicit TableOutputFormat(std::string table) : table_(std::move(table)) {}

  Result<std::unique_ptr<Destination>> Begin(Environment& environment) const;

  template <typename K, typename V>
  Result<std::unique_ptr<RecordWriter<K, V>>> Open(Task& task) const {
    static_assert(std::derived_from<V, RowChange> || std::same_as<V, Row>,
                  "the values for a table are Put, Delete, RowChange or Row");
    const Result<Client> client = task.environment().client();
    if (!client.ok()) return client.status();
    return std::make_unique<Writer<K, V>>(client->OpenTable(table_), task.environment().configuration());
  }

 private:
  class Sink {
   public:
    Sink(Table table, const Configuration& configuration);

    Status Write(RowChange change);
    Status Write(const Row& row);
    Status Flush() { return writer_.Flush(); }

   private:
    const bool runs_again_;
    bool failed_ = false;
    BufferedWriter writer_;
  };

  template <typename K, typename V>
  class Writer final : public RecordWriter<K, V> {
   public:
    Writer(Table table, const Configuration& configuration) : sink_(std::move(table), configuration) {}

    Status Write(const K& /*key*/, const V& value) override { return sink_.Write(value); }
    Status Close() override { return sink_.Flush(); }

   private:
    Sink sink_;
  };

  std::string table_;
};

// For keys that are rows: as in HBase's HRegionPartitioner, reducer N gets the table's Nth region, and
// regions beyond the last reducer are spread by hash. The regions are those at the start of the job.
class RegionPartitioner {
 public:
  explicit RegionPartitioner(std::string table) : table_(std::move(table)) {}

  // These two are for the job.
  template <typename K>
  Result<std::string> Plan(const internal::Planning& planning) const {
    static_assert(internal::String<K> || std::same_as<K, Bytes>, "the key must be a row");
    return RegionStarts(planning.environment);
  }
  static auto Load(const internal::Shuffle& shuffle) {
    return [starts = internal::SplitPoints(shuffle.partition_plan, {}), count = shuffle.partitions](
               const auto& /*key*/, std::string_view row) {
      const uint32_t region = starts.Find(row);
      return region < count ? region : PartitionOfHash(HashBytes(std::to_string(region), 0), count);
    };
  }

 private:
  Result<std::string> RegionStarts(const Environment& environment) const;

  std::string table_;
};

// HBase's Export writes SequenceFiles from RowKey to Row, and its Import reads them.
struct RowKey {
  std::string_view view;
};

template <>
struct Writable<RowKey> {
  static constexpr std::string_view kClassName = "org.apache.hadoop.hbase.io.ImmutableBytesWritable";
  static void Write(RowKey key, Encoder& out) { Writable<Bytes>::Write({key.view}, out); }
  static void Read(Decoder& in, RowKey& key);
};

template <>
struct Writable<Row> {
  static constexpr std::string_view kClassName = "org.apache.hadoop.hbase.client.Result";
  static void Write(const Row& row, Encoder& out);
  // The cells' bytes are views of the record.
  static void Read(Decoder& in, Row& row);
};

}  // namespace basalt::mapreduce
