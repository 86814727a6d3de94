import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hbase.ClusterStatus;
import org.apache.hadoop.hbase.HColumnDescriptor;
import org.apache.hadoop.hbase.HTableDescriptor;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.filter.CompareFilter.CompareOp;
import org.apache.hadoop.hbase.util.Pair;
import org.junit.AfterClass;
import org.junit.BeforeClass;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.Timeout;

/** hbase-client 1.3.1, as courses teach it. */
@SuppressWarnings("deprecation")
public class Client1Test extends Stock {
  private static Connection connection;
  private static Admin admin;

  @Rule public final Timeout timeout = Timeout.seconds(90);

  @BeforeClass
  public static void connect() throws Exception {
    // This client cannot parse "17.0.1".
    System.setProperty("java.version", "1.8.0");
    connection = ConnectionFactory.createConnection(configuration());
    admin = connection.getAdmin();
  }

  @AfterClass
  public static void disconnect() throws Exception {
    connection.close();
  }

  private static HTableDescriptor descriptor(TableName name) {
    return new HTableDescriptor(name).addFamily(new HColumnDescriptor(F).setMaxVersions(3));
  }

  /** In three regions, from "", "c" and "e". */
  private static Table create(String name) throws Exception {
    admin.createTable(descriptor(TableName.valueOf(name)), new byte[][] {bytes("c"), bytes("e")});
    return connection.getTable(TableName.valueOf(name));
  }

  private static boolean hasNamespace(String name) throws Exception {
    return Arrays.stream(admin.listNamespaceDescriptors()).anyMatch(each -> each.getName().equals(name));
  }

  @Test
  public void namespaces() throws Exception {
    admin.createNamespace(NamespaceDescriptor.create("course").addConfiguration("owner", "ada").build());
    assertFails(
        "NamespaceExistException", () -> admin.createNamespace(NamespaceDescriptor.create("course").build()));
    assertEquals("ada", admin.getNamespaceDescriptor("course").getConfigurationValue("owner"));
    admin.modifyNamespace(NamespaceDescriptor.create("course").addConfiguration("owner", "bob").build());
    // HBase 2 answers before it is done, and this client does not wait.
    while (!admin.getNamespaceDescriptor("course").getConfigurationValue("owner").equals("bob"))
      Thread.sleep(20);
    assertTrue(hasNamespace("course"));

    TableName name = create("course:student").getName();
    assertEquals(List.of(name), List.of(admin.listTableNamesByNamespace("course")));
    assertEquals(name, admin.listTableDescriptorsByNamespace("course")[0].getTableName());
    // This client lacks the class of HBase's answer, and so repeats the call for minutes.
    if (!isHBase()) assertFails("ConstraintException", () -> admin.deleteNamespace("course"));
    admin.disableTable(name);
    admin.deleteTable(name);
    admin.deleteNamespace("course");
    // HBase can still describe a namespace for a moment after it has left the list.
    while (hasNamespace("course") || (isHBase() && describesNamespace("course"))) Thread.sleep(20);
    assertFails("NamespaceNotFoundException", () -> admin.getNamespaceDescriptor("course"));
  }

  private static boolean describesNamespace(String name) {
    try {
      return admin.getNamespaceDescriptor(name) != null;
    } catch (IOException refusal) {
      return false;
    }
  }

  @Test
  public void lifeOfATable() throws Exception {
    TableName name = TableName.valueOf("one_life");
    assertFalse(admin.tableExists(name));
    assertFails("TableNotFoundException", () -> connection.getTable(name).get(new Get(bytes("a"))));
    Table table = create("one_life");
    assertFails("TableExistsException", () -> create("one_life"));
    assertTrue(admin.tableExists(name) && admin.isTableEnabled(name) && admin.isTableAvailable(name));
    assertEquals(List.of(name), List.of(admin.listTableNames("one_l.*")));
    assertEquals(3, admin.getTableRegions(name).size());
    table.put(put("a", "x", "1"));
    assertFails("TableNotDisabledException", () -> admin.deleteTable(name));

    admin.disableTable(name);
    assertTrue(admin.isTableDisabled(name));
    assertFails("TableNotEnabledException", () -> admin.disableTable(name));
    assertFails("disabled", () -> table.get(new Get(bytes("a"))));
    admin.modifyTable(name, descriptor(name).addFamily(new HColumnDescriptor("g")).setValue("note", "new"));
    admin.addColumn(name, new HColumnDescriptor("h"));
    admin.modifyColumn(name, new HColumnDescriptor("h").setMaxVersions(7));
    admin.deleteColumn(name, bytes("g"));
    admin.enableTable(name);
    HTableDescriptor changed = admin.getTableDescriptor(name);
    assertEquals("new", changed.getValue("note"));
    assertEquals(7, changed.getFamily(bytes("h")).getMaxVersions());
    assertNull(changed.getFamily(bytes("g")));
    assertEquals("a f:x=1", text(table.get(new Get(bytes("a")))));

    admin.disableTable(name);
    admin.deleteTable(name);
    assertFalse(admin.tableExists(name));
  }

  @Test
  public void readsAndWrites() throws Exception {
    Table table = create("one_data");
    table.put(List.of(put("a", "x", "1", "y", "2"), put("d", "x", "3"), put("\\xFF", "", "\\x00")));
    assertEquals("a f:y=2", text(table.get(new Get(bytes("a")).addColumn(F, bytes("y")))));
    assertEquals(List.of("d f:x=3", "", "\\xFF f:=\\x00"),
        Arrays.stream(table.get(List.of(new Get(bytes("d")), new Get(bytes("b")), new Get(bytes("\\xFF")))))
            .map(Stock::text)
            .toList());
    assertTrue(table.exists(new Get(bytes("a"))));
    assertFalse(table.exists(new Get(bytes("b"))));
    assertFails("NoSuchColumnFamilyException", () -> table.get(new Get(bytes("a")).addFamily(bytes("no"))));

    for (int time = 1; time <= 3; time++)
      table.put(new Put(bytes("v")).addColumn(F, F, time, bytes("v" + time)));
    assertEquals("v f:f=v3 f:f=v2", text(table.get(new Get(bytes("v")).setMaxVersions(2))));
    table.delete(new Delete(bytes("v")).addColumn(F, F));
    assertEquals("v f:f=v2", text(table.get(new Get(bytes("v")))));
    table.delete(new Delete(bytes("a")).addColumns(F, bytes("x")));
    table.delete(new ArrayList<>(List.of(new Delete(bytes("v")), new Delete(bytes("\\xFF")).addFamily(F))));
    assertEquals(List.of("a f:y=2", "d f:x=3"), rows(table, new Scan()));

    assertEquals(5, table.incrementColumnValue(bytes("n"), F, F, 5));
    assertEquals("d f:x=34", text(table.append(new Append(bytes("d")).add(F, bytes("x"), bytes("4")))));
    assertFalse(table.checkAndPut(bytes("d"), F, bytes("x"), null, put("d", "x", "no")));
    assertTrue(table.checkAndPut(bytes("d"), F, bytes("x"), bytes("34"), put("d", "x", "5")));
    RowMutations both = new RowMutations(bytes("d"));
    both.add(put("d", "z", "6"));
    both.add(new Delete(bytes("d")).addColumns(F, bytes("x")));
    assertTrue(table.checkAndMutate(bytes("d"), F, bytes("x"), CompareOp.EQUAL, bytes("5"), both));
    assertEquals("d f:z=6", text(table.get(new Get(bytes("d")))));
  }

  @Test
  public void scans() throws Exception {
    Table table = create("one_scans");
    List<String> all = new ArrayList<>();
    try (BufferedMutator writer = connection.getBufferedMutator(table.getName())) {
      for (int i = 0; i < 600; i++) {
        String row = String.format("%c%03d", 'a' + i / 100, i);
        writer.mutate(put(row, "x", "1", "y", "2"));
        all.add(row + " f:x=1 f:y=2");
      }
    }
    admin.flush(table.getName());
    assertEquals(all, rows(table, new Scan()));
    assertEquals(all, rows(table, new Scan().setCaching(7)));
    assertEquals(all, rows(table, new Scan().setMaxResultSize(1)));
    assertEquals(all, rows(table, new Scan().setSmall(true).setCaching(90)));
    assertEquals(all.subList(150, 450), rows(table, new Scan(bytes("b150"), bytes("e450"))));
    assertEquals(
        all.subList(0, 450), rows(table, new Scan().setFilter(new InclusiveStopFilter(bytes("e449")))));
    assertEquals(1200, rows(table, new Scan().setBatch(1)).size());
    assertEquals("c201 c200 b199", keys(table, new Scan(bytes("c201"), bytes("b198")).setReversed(true)));
    assertEquals(
        "c200 b199", keys(table, new Scan(bytes("c200"), bytes("b198")).setReversed(true).setSmall(true)));
  }

  @Test
  public void filters() throws Exception {
    Table table = create("one_filters");
    table.put(List.of(put("a1", "age", "30", "name", "ada"), put("a2", "age", "41", "name", "alan"),
        put("b1", "name", "bob"), put("d1", "age", "25", "name", "dora"),
        put("f1", "age", "52", "name", "fay")));
    SingleColumnValueFilter older =
        new SingleColumnValueFilter(F, bytes("age"), CompareOp.GREATER, bytes("30"));
    assertPasses("a2 b1 f1", table, older);
    older.setFilterIfMissing(true);
    assertPasses("a2 f1", table, older);
    assertPasses("a1 a2", table, new PrefixFilter(bytes("a")));
    assertPasses("a2", table, new FilterList(older, new PrefixFilter(bytes("a"))));
    assertPasses("a2 d1 f1", table,
        new FilterList(FilterList.Operator.MUST_PASS_ONE, older,
            new RowFilter(CompareOp.EQUAL, new BinaryPrefixComparator(bytes("d")))));
    assertPasses("a1 b1", table, new RowFilter(CompareOp.EQUAL, new RegexStringComparator("^[ab]1$")));
    assertPasses("b1 d1", table, new ValueFilter(CompareOp.EQUAL, new SubstringComparator("O")));
    assertPasses("a1 a2 d1 f1", table, new QualifierFilter(CompareOp.LESS, new BinaryComparator(bytes("b"))));
    assertPasses("", table, new FamilyFilter(CompareOp.NOT_EQUAL, new BinaryComparator(F)));
    assertPasses("a1 d1 f1", table, new PageFilter(1));
    assertPasses("a2", table, new FuzzyRowFilter(List.of(new Pair<>(bytes("?2"), new byte[] {1, 0}))));
    assertPasses("a1", table, new WhileMatchFilter(new PrefixFilter(bytes("a1"))));
    assertPasses("b1", table,
        new SkipFilter(new QualifierFilter(CompareOp.EQUAL, new BinaryComparator(bytes("name")))));
    assertPasses("a2 d1", table,
        new MultiRowRangeFilter(
            new ArrayList<>(List.of(new MultiRowRangeFilter.RowRange("a2", true, "b", false),
                new MultiRowRangeFilter.RowRange("c", true, "e", false)))));

    Get ada = new Get(bytes("a1"));
    assertEquals("a1 f:name=ada", text(table.get(ada.setFilter(new ColumnPrefixFilter(bytes("n"))))));
    assertEquals("a1 f:name=ada", text(table.get(ada.setFilter(new ColumnPaginationFilter(1, 1)))));
    assertEquals("a1 f:age=30", text(table.get(ada.setFilter(new FirstKeyOnlyFilter()))));
    assertEquals("a1 f:age= f:name=", text(table.get(ada.setFilter(new KeyOnlyFilter()))));
  }

  private static void assertPasses(String keys, Table table, Filter filter) throws Exception {
    assertEquals(filter.toString(), keys, keys(table, new Scan().setFilter(filter)));
  }

  @Test
  public void theOlderHandlesAndTheClustersStatus() throws Exception {
    create("one_handles");
    HBaseAdmin.checkHBaseAvailable(configuration());
    try (HBaseAdmin older = new HBaseAdmin(configuration());
        HTable table = new HTable(configuration(), "one_handles")) {
      assertTrue(older.tableExists("one_handles"));
      table.setAutoFlushTo(false);
      table.put(put("a", "x", "1"));
      table.flushCommits();
      assertEquals("a", keys(table, new Scan()));
      assertEquals(3, table.getStartKeys().length);
      older.majorCompact("one_handles");
    }
    ClusterStatus status = admin.getClusterStatus();
    assertEquals(1, status.getServersSize());
    assertEquals(PORT + 1, status.getMaster().getPort());
  }

  /** HBase 2 lacks these too. */
  @Test
  public void whatIsMissingFailsByName() throws Exception {
    HTable table = (HTable) create("one_missing");
    table.put(put("a", "x", "1"));
    assertFails("SplitRegion", () -> admin.split(table.getName(), bytes("b")));
    assertFails("UnknownProtocolException", () -> table.getRowOrBefore(bytes("b"), F));
  }
}
