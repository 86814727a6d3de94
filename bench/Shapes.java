package bench;

import static bench.MeasuredServer.require;

import java.io.IOException;
import java.util.*;
import java.util.function.IntFunction;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Writes one awkward table through the stock Java client, reads it as users would, and prints a
 * tab-separated line per step: name, server CPU seconds, seconds, the server's peak resident MiB so far. A
 * wrong answer ends the run. Arguments: ZooKeeper port, server pid, shape, scale.
 */
public class Shapes {
  static final byte[] FAMILY = Bytes.toBytes("f"), DATA = Bytes.toBytes("data"), ROW = Bytes.toBytes("row");
  static final TableName NAME = TableName.valueOf("shape");
  static final int MILLION = 1_000_000;
  static final Random random = new Random(1);
  static MeasuredServer server;
  static Admin admin;
  static Table table;
  static double scale;

  interface Work {
    void run() throws Exception;
  }

  interface Check {
    void run(int index, Result result);
  }

  static int scaled(int count) {
    return (int) Math.max(1, count * scale);
  }

  /** Keys sort as their numbers do. */
  static byte[] key(int number) {
    return Bytes.toBytes("k" + Integer.toString(1_000_000_000 + number).substring(1));
  }

  /** Forty bytes that tell which number they belong to. */
  static byte[] value(long number) {
    byte[] value = new byte[40];
    new SplittableRandom(number).nextBytes(value);
    return value;
  }

  static Put put(int number) {
    return new Put(key(number)).addColumn(FAMILY, DATA, value(number));
  }

  static void step(String name, Work work) throws Exception {
    double cpu = server.cpuMicros();
    long start = System.nanoTime();
    work.run();
    System.out.printf(Locale.ROOT, "%s\t%.2f\t%.2f\t%d%n", name, (server.cpuMicros() - cpu) / 1e6,
        (System.nanoTime() - start) / 1e9, server.peakMebibytes());
  }

  /** With SYNC_WAL, which is what HBase does by default. */
  static void create(int versions, byte[]... splits) throws IOException {
    TableDescriptor descriptor =
        TableDescriptorBuilder.newBuilder(NAME)
            .setDurability(Durability.SYNC_WAL)
            .setColumnFamily(
                ColumnFamilyDescriptorBuilder.newBuilder(FAMILY).setMaxVersions(versions).build())
            .build();
    admin.createTable(descriptor, splits.length == 0 ? null : splits);
  }

  static void send(int first, int end, IntFunction<Mutation> mutation) throws Exception {
    Batches.send(table, first, end, mutation);
  }

  static void scan(Scan scan, int results, Check check) throws IOException {
    int index = 0;
    try (ResultScanner scanner = table.getScanner(scan)) {
      for (Result result : scanner) check.run(index++, result);
    }
    require(index == results, index + " results in place of " + results);
  }

  static void requireRow(Result result, int number) {
    require(Arrays.equals(result.getRow(), key(number)) && Arrays.equals(result.value(), value(number)),
        "a row's key or value");
  }

  /** The cells must be the columns from `first` on. Returns the number of the next. */
  static int requireColumns(Result result, int first) {
    for (Cell cell : result.rawCells()) {
      require(CellUtil.matchingQualifier(cell, key(first)) && CellUtil.matchingValue(cell, value(first++)),
          "a column's name or value");
    }
    return first;
  }

  static void compact() throws Exception {
    admin.majorCompact(NAME);
    do server.awaitIdle();
    while (admin.getCompactionState(NAME) != CompactionState.NONE);
  }

  static void readAtEachStage(Work read) throws Exception {
    step("read", read);
    step("flush", () -> admin.flush(NAME));
    step("read-flushed", read);
    step("compact", Shapes::compact);
    step("read-compacted", read);
  }

  static void scanWideRow(Scan scan, int columns) throws IOException {
    int next = 0;
    try (ResultScanner scanner = table.getScanner(scan)) {
      for (Result piece : scanner) next = requireColumns(piece, next);
    }
    require(next == columns, "the number of columns");
  }

  static void getColumns(int first, int end) throws IOException {
    Get get = new Get(ROW).setFilter(new ColumnRangeFilter(key(first), true, key(end), false));
    require(requireColumns(table.get(get), first) == end, "a range of columns");
  }

  static void wideRow() throws Exception {
    int columns = scaled(MILLION), puts = Math.max(1, columns / 10_000);
    create(1);
    step("write", () -> {
      for (int first = 0; first < puts; first++) {
        Put put = new Put(ROW);
        for (int column = first; column < columns; column += puts)
          put.addColumn(FAMILY, key(column), value(column));
        table.put(put);
      }
    });
    readAtEachStage(() -> {
      // Either server refuses a result of a gibibyte, so a larger row comes a million columns at a time.
      if (columns <= MILLION) {
        require(requireColumns(table.get(new Get(ROW)), 0) == columns, "the whole row");
      } else {
        for (int first = 0; first < columns; first += MILLION)
          getColumns(first, Math.min(first + MILLION, columns));
      }
      scanWideRow(new Scan().setBatch(1000), columns);
      scanWideRow(new Scan().setAllowPartialResults(true).setReversed(true), columns);
      for (int count = scaled(1000); count > 0; count--) {
        int column = random.nextInt(columns);
        Result one = table.get(new Get(ROW).addColumn(FAMILY, key(column)));
        require(requireColumns(one, column) == column + 1, "one column");
        getColumns(column, Math.min(column + 20, columns));
      }
    });
  }

  static void largeValues() throws Exception {
    int rows = scaled(50);
    byte[] large = new byte[10_000_000], name = Bytes.toBytes("caption");
    random.nextBytes(large);
    Check check = (row, result) -> {
      Cell cell = result.getColumnLatestCell(FAMILY, DATA);
      Bytes.putInt(large, 0, row);
      require(CellUtil.matchingValue(cell, large), "a large value");
    };
    create(1);
    step("write", () -> {
      for (int row = 0; row < rows; row++) {
        Bytes.putInt(large, 0, row);
        table.put(new Put(key(row)).addColumn(FAMILY, DATA, large).addColumn(FAMILY, name, value(row)));
      }
    });
    readAtEachStage(() -> {
      for (int row = 0; row < rows; row++) {
        check.run(row, table.get(new Get(key(row))));
        requireRow(table.get(new Get(key(row)).addColumn(FAMILY, name)), row);
      }
      scan(new Scan().withStopRow(key(rows / 2)), rows / 2, check);
      scan(new Scan().setReversed(true).setLimit(rows - rows / 2), rows - rows / 2,
          (index, result) -> check.run(rows - 1 - index, result));
    });
  }

  static void markers() throws Exception {
    int deleted = scaled(MILLION), live = 1000;
    create(1);
    step("write", () -> send(0, deleted + live, Shapes::put));
    step("delete", () -> send(0, deleted, row -> new Delete(key(row))));
    readAtEachStage(() -> {
      for (int count = 0; count < 5; count++)
        scan(new Scan().setLimit(1), 1, (index, result) -> requireRow(result, deleted));
      scan(new Scan(), live, (index, result) -> requireRow(result, deleted + index));
      scan(new Scan().setReversed(true), live,
          (index, result) -> requireRow(result, deleted + live - 1 - index));
      for (int count = scaled(1000); count > 0; count--)
        require(table.get(new Get(key(random.nextInt(deleted)))).isEmpty(), "a deleted row");
    });
  }

  /** The cells must be `count` versions of the row, from `newest` down. */
  static void requireVersions(Result result, int row, int newest, int count) {
    require(result.size() == count, "the number of versions");
    for (Cell cell : result.rawCells()) {
      require(cell.getTimestamp() == newest && CellUtil.matchingValue(cell, value(1000L * row + newest--)),
          "a version");
    }
  }

  static void versions() throws Exception {
    int rows = scaled(5000), kept = 200, written = 210;
    create(kept);
    step("write", () -> send(0, rows * written, number -> {
      int row = number % rows, version = 1 + number / rows;
      return new Put(key(row)).addColumn(FAMILY, DATA, version, value(1000L * row + version));
    }));
    readAtEachStage(() -> {
      scan(new Scan(), rows, (row, result) -> requireVersions(result, row, written, 1));
      scan(new Scan().readAllVersions(), rows, (row, result) -> requireVersions(result, row, written, kept));
      scan(new Scan().readVersions(3).setReversed(true), rows,
          (index, result) -> requireVersions(result, rows - 1 - index, written, 3));
      for (int count = scaled(1000); count > 0; count--) {
        int row = random.nextInt(rows), version = written - random.nextInt(kept);
        requireVersions(table.get(new Get(key(row))), row, written, 1);
        requireVersions(table.get(new Get(key(row)).readAllVersions()), row, written, kept);
        requireVersions(table.get(new Get(key(row)).setTimestamp(version)), row, version, 1);
      }
    });
  }

  interface Stretch {
    void run(int first, int end) throws Exception;
  }

  /** A backlog builds up, is kept while messages come and go a hundred at a time, and is then worked off. */
  static void queue(Stretch add, Stretch take) throws Exception {
    int batch = 100, backlog = scaled(200) * batch, messages = 5 * backlog;
    create(1);
    step("fill", () -> {
      for (int first = 0; first < backlog; first += batch) add.run(first, first + batch);
    });
    step("churn", () -> {
      for (int first = backlog; first < messages; first += batch) {
        add.run(first, first + batch);
        take.run(first - backlog, first - backlog + batch);
      }
    });
    step("flush", () -> admin.flush(NAME));
    step("drain", () -> {
      for (int first = messages - backlog; first < messages; first += batch) take.run(first, first + batch);
      scan(new Scan(), 0, (index, result) -> {});
    });
  }

  static void queueOfRows() throws Exception {
    queue((first, end) -> send(first, end, Shapes::put), (first, end) -> {
      scan(new Scan().setLimit(end - first), end - first,
          (index, result) -> requireRow(result, first + index));
      send(first, end, row -> new Delete(key(row)));
    });
  }

  static void queueOfColumns() throws Exception {
    Stretch add = (first, end) -> {
      Put put = new Put(ROW);
      for (int column = first; column < end; column++) put.addColumn(FAMILY, key(column), value(column));
      table.put(put);
    };
    queue(add, (first, end) -> {
      Result head = table.get(new Get(ROW).setFilter(new ColumnPaginationFilter(end - first, 0)));
      require(requireColumns(head, first) == end, "the head of the queue");
      Delete delete = new Delete(ROW);
      for (int column = first; column < end; column++) delete.addColumns(FAMILY, key(column));
      table.delete(delete);
    });
  }

  static final int ROWS_IN_REGION = 100;

  static void readRegions() throws IOException {
    scan(new Scan(), scaled(1000) * ROWS_IN_REGION, (row, result) -> requireRow(result, row));
  }

  /** Leaves half of each region's rows in the log, for whoever starts next on the folder. */
  static void regions() throws Exception {
    int regions = scaled(1000), half = regions * ROWS_IN_REGION / 2;
    byte[][] splits = new byte[regions - 1][];
    Arrays.setAll(splits, index -> key((index + 1) * ROWS_IN_REGION));
    step("create", () -> create(1, splits));
    step("write", () -> send(0, half, number -> put(2 * number)));
    step("flush", () -> admin.flush(NAME));
    step("disable", () -> admin.disableTable(NAME));
    step("enable", () -> admin.enableTable(NAME));
    step("write-more", () -> send(0, half, number -> put(2 * number + 1)));
    step("read", Shapes::readRegions);
  }

  public static void main(String[] args) {
    server = new MeasuredServer(args[0], args[1]);
    scale = Double.parseDouble(args[3]);
    try (Connection connection = server.connect()) {
      admin = connection.getAdmin();
      table = connection.getTable(NAME);
      switch (args[2]) {
        case "wide-row" -> wideRow();
        case "large-values" -> largeValues();
        case "markers" -> markers();
        case "versions" -> versions();
        case "queue" -> queueOfRows();
        case "column-queue" -> queueOfColumns();
        case "regions" -> regions();
        case "regions-recovered" -> step("read-recovered", Shapes::readRegions);
        default -> throw new IllegalArgumentException("no such shape: " + args[2]);
      }
    } catch (Exception e) {
      e.printStackTrace();
      System.exit(1);
    }
  }
}
