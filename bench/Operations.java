package bench;

import static org.apache.hadoop.hbase.CompareOperator.*;

import java.io.IOException;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.filter.MultiRowRangeFilter.RowRange;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;

/**
 * Times what the yardstick does not, and prints a tab-separated line for each: name, milliseconds, cells
 * returned. Arguments: ZooKeeper port, server pid, `all` or `recovered`, and the rows of each table.
 */
public class Operations {
  static final byte[] FAMILY = bytes("f");
  static final int COLUMNS = 10;
  static Connection connection;
  static Admin admin;
  static TableName name;
  static int rows;

  interface Change {
    void run() throws Exception;
  }

  static byte[] bytes(String text) {
    return Bytes.toBytes(text);
  }

  static byte[] key(int row) {
    return bytes("r" + Integer.toString(1_000_000_000 + row).substring(1));
  }

  static Put put(int row) {
    Put put = new Put(key(row));
    for (int column = 0; column < COLUMNS; column++)
      put.addColumn(FAMILY, bytes("c" + column), 1 + column, bytes("value-" + (row * 31L + column) % 1000));
    return put;
  }

  /** The best of as many runs as fit in a second and a half, and of two at least, so that a JIT is warm. */
  static void time(String what, boolean repeats, Callable<Long> work) throws Exception {
    long best = Long.MAX_VALUE, cells, end = System.nanoTime() + (rows < 10_000 ? 300 : 1500) * 1_000_000L;
    int runs = 0;
    do {
      long start = System.nanoTime();
      cells = work.call();
      best = Math.min(best, System.nanoTime() - start);
    } while (repeats && (++runs < 2 || System.nanoTime() < end));
    System.out.printf(Locale.ROOT, "%s\t%.3f\t%d%n", what, best / 1e6, cells);
  }

  static void change(String what, Change change) throws Exception {
    time(what + "/" + rows, false, () -> {
      change.run();
      return 0L;
    });
  }

  static long count(Scan scan) throws IOException {
    long cells = 0;
    try (Table table = connection.getTable(name); ResultScanner results = table.getScanner(scan)) {
      for (Result result : results) cells += result.size();
    }
    return cells;
  }

  static void scan(String what, Supplier<Scan> scan) throws Exception {
    time(what + "/" + rows, true, () -> count(scan.get()));
  }

  /** Clients change some filters as a scan goes on, so each run makes its own. */
  static void filter(String what, Supplier<Filter> filter) throws Exception {
    scan(what, () -> new Scan().setFilter(filter.get()));
  }

  static void send(int first, int end, IntFunction<Mutation> mutation) throws Exception {
    try (Table table = connection.getTable(name)) {
      Batches.send(table, first, end, mutation);
    }
  }

  static void filters() throws Exception {
    byte[] column = bytes("c3"), value = bytes("value-7");
    BinaryComparator rare = new BinaryComparator(value);
    filter("Row", () -> new RowFilter(EQUAL, new SubstringComparator("77")));
    filter("Prefix", () -> new PrefixFilter(Arrays.copyOf(key(rows / 2), 8)));
    filter("InclusiveStop", () -> new InclusiveStopFilter(key(rows / 10)));
    filter("MultiRowRange",
        ()
            -> new MultiRowRangeFilter(new ArrayList<>(IntStream.range(0, 100)
                    .mapToObj(
                        at -> new RowRange(key(at * (rows / 100)), true, key(at * (rows / 100) + 5), false))
                    .toList())));
    filter("FuzzyRow",
        () -> new FuzzyRowFilter(List.of(new Pair<>(key(42), new byte[] {0, 1, 1, 1, 1, 1, 1, 1, 0, 0}))));
    filter("RandomRow", () -> new RandomRowFilter(-1));
    filter("Page", () -> new PageFilter(100));
    filter("Family", () -> new FamilyFilter(NOT_EQUAL, new BinaryComparator(FAMILY)));
    filter("Qualifier", () -> new QualifierFilter(EQUAL, new BinaryComparator(column)));
    filter("Value", () -> new ValueFilter(EQUAL, rare));
    filter("Value-substring", () -> new ValueFilter(EQUAL, new SubstringComparator("E-77")));
    filter("Value-regex", () -> new ValueFilter(EQUAL, new RegexStringComparator("^v.*-7[0-4]$")));
    filter("ColumnValue", () -> new ColumnValueFilter(FAMILY, column, EQUAL, rare));
    filter("SingleColumnValue", () -> new SingleColumnValueFilter(FAMILY, column, EQUAL, value));
    filter(
        "SingleColumnValueExclude", () -> new SingleColumnValueExcludeFilter(FAMILY, column, EQUAL, value));
    filter("DependentColumn", () -> new DependentColumnFilter(FAMILY, column));
    filter("ColumnPrefix", () -> new ColumnPrefixFilter(column));
    filter("MultipleColumnPrefix", () -> new MultipleColumnPrefixFilter(new byte[][] {column, bytes("c8")}));
    filter("ColumnRange", () -> new ColumnRangeFilter(column, true, bytes("c5"), false));
    filter("ColumnPagination", () -> new ColumnPaginationFilter(2, 5));
    filter("ColumnCountGet", () -> new ColumnCountGetFilter(3));
    filter("Timestamps", () -> new TimestampsFilter(List.of(2L, 7L)));
    filter("FirstKeyOnly", FirstKeyOnlyFilter::new);
    filter("FirstKeyValueMatching", () -> {
      Set<byte[]> wanted = new TreeSet<>(Bytes.BYTES_COMPARATOR);
      wanted.add(column);
      return new FirstKeyValueMatchingQualifiersFilter(wanted);
    });
    filter("KeyOnly", KeyOnlyFilter::new);
    filter("Skip", () -> new SkipFilter(new ValueFilter(GREATER, new BinaryComparator(bytes("value-9")))));
    filter(
        "WhileMatch", () -> new WhileMatchFilter(new RowFilter(LESS, new BinaryComparator(key(rows / 10)))));
    for (FilterList.Operator operator : FilterList.Operator.values()) {
      filter(operator.name(),
          () -> new FilterList(operator, new ColumnPrefixFilter(column), new ValueFilter(EQUAL, rare)));
    }
  }

  static void deletes() throws Exception {
    int part = rows / 10;
    change("delete-rows", () -> send(0, part, row -> new Delete(key(row))));
    change("delete-columns",
        () -> send(part, 2 * part, row -> new Delete(key(row)).addColumns(FAMILY, bytes("c1"))));
    change("delete-latest",
        () -> send(2 * part, 3 * part, row -> new Delete(key(row)).addColumn(FAMILY, bytes("c1"))));
    scan("scan-after-deletes", Scan::new);
  }

  static void administration() throws Exception {
    change("add-family", () -> admin.addColumnFamily(name, ColumnFamilyDescriptorBuilder.of("g")));
    change("change-family",
        ()
            -> admin.modifyColumnFamily(
                name, ColumnFamilyDescriptorBuilder.newBuilder(FAMILY).setMaxVersions(3).build()));
    change("drop-family", () -> admin.deleteColumnFamily(name, bytes("g")));
    change("snapshot", () -> admin.snapshot("of-" + name, name));
    change("clone", () -> admin.cloneSnapshot("of-" + name, TableName.valueOf("clone-" + name)));
    change("split",
        () -> admin.splitRegionAsync(admin.getRegions(name).get(0).getRegionName(), key(rows / 2)).get());
    change("disable", () -> admin.disableTable(name));
    change("enable", () -> admin.enableTable(name));
    admin.disableTable(name);
    change("truncate", () -> admin.truncateTable(name, false));
  }

  static void all() throws Exception {
    // With SYNC_WAL, which is what HBase does by default.
    change("create",
        ()
            -> admin.createTable(TableDescriptorBuilder.newBuilder(name)
                    .setDurability(Durability.SYNC_WAL)
                    .setColumnFamily(ColumnFamilyDescriptorBuilder.of(FAMILY))
                    .build()));
    change("write", () -> send(0, rows, Operations::put));
    change("flush", () -> admin.flush(name));
    scan("scan", Scan::new);
    scan("reversed", () -> new Scan().setReversed(true));
    scan("reversed-short", () -> new Scan().setReversed(true).withStartRow(key(rows / 2)).setLimit(20));
    filters();
    deletes();
    administration();
    // These stay in the log, for whoever starts next on the folder.
    send(0, rows, Operations::put);
  }

  public static void main(String[] args) {
    try (Connection opened = new MeasuredServer(args[0], args[1]).connect()) {
      connection = opened;
      admin = opened.getAdmin();
      for (String size : Arrays.copyOfRange(args, 3, args.length)) {
        rows = Integer.parseInt(size);
        name = TableName.valueOf("rows" + rows);
        if (args[2].equals("all")) {
          all();
        } else {
          time("recovery", false, () -> count(new Scan()));
        }
      }
    } catch (Exception e) {
      e.printStackTrace();
      System.exit(1);
    }
  }
}
