package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;

/** A server of either kind on this machine, and what the kernel says that it has used. */
record MeasuredServer(String zooKeeperPort, String pid) {
  static void require(boolean holds, String what) {
    if (!holds) throw new IllegalStateException("wrong answer: " + what);
  }

  Connection connect() throws IOException {
    Configuration conf = HBaseConfiguration.create();
    conf.set("hbase.zookeeper.quorum", "127.0.0.1:" + zooKeeperPort);
    return ConnectionFactory.createConnection(conf);
  }

  double cpuMicros() throws IOException {
    String stat = Files.readString(Path.of("/proc", pid, "stat"));
    String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ");
    return (Long.parseLong(fields[11]) + Long.parseLong(fields[12])) * 1e4;
  }

  long residentMebibytes() throws IOException {
    return mebibytes("VmRSS:");
  }

  long peakMebibytes() throws IOException {
    return mebibytes("VmHWM:");
  }

  /** Returns once it has used less than a tenth of a core for two seconds. */
  void awaitIdle() throws IOException, InterruptedException {
    for (double before = -1e9; cpuMicros() - before > 2e5; Thread.sleep(2000)) before = cpuMicros();
  }

  private long mebibytes(String field) throws IOException {
    String status = Files.readString(Path.of("/proc", pid, "status"));
    return Long.parseLong(status.substring(status.indexOf(field)).split("\\s+")[1]) / 1024;
  }
}
