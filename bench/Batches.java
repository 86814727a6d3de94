package bench;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Table;

class Batches {
  /** Sends the mutations of the numbers from `first` up to `end`, a thousand to a call. */
  static void send(Table table, int first, int end, IntFunction<Mutation> mutation) throws Exception {
    for (int from = first; from < end; from += 1000) {
      List<Mutation> batch = IntStream.range(from, Math.min(from + 1000, end)).mapToObj(mutation).toList();
      table.batch(batch, new Object[batch.size()]);
    }
  }
}
