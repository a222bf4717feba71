import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.streams.processor.api.*;
import org.apache.kafka.streams.processor.api.Record;

/** Merges the partitions' summaries, and judges a window against the earlier ones once all have passed it. */
final class JudgeWindows implements Processor<String, byte[], String, String> {
  static final class State {
    final long[] passed;
    final TreeMap<Long, Summary> open = new TreeMap<>();
    final Summary history = new Summary();
    final CompletableFuture<Summary> done = new CompletableFuture<>();
    int judged;

    State(int partitions) {
      passed = new long[partitions];
    }
  }

  private final State state;
  private ProcessorContext<String, String> context;

  JudgeWindows(State state) {
    this.state = state;
  }

  @Override
  public void init(ProcessorContext<String, String> context) {
    this.context = context;
  }

  @Override
  public void process(Record<String, byte[]> record) {
    String[] key = record.key().split(" ");
    long window = Long.parseLong(key[1]);
    state.passed[Integer.parseInt(key[0])] = window;
    if (window < Long.MAX_VALUE) {
      state.open.computeIfAbsent(window, any -> new Summary()).add(Summary.of(record.value()));
    }
    long through = Arrays.stream(state.passed).min().getAsLong();
    while (!state.open.isEmpty() && state.open.firstKey() <= through) {
      var closed = state.open.pollFirstEntry();
      context.forward(new Record<>("orders", verdict(closed.getKey(), closed.getValue()), record.timestamp()));
      state.history.add(closed.getValue());
      state.judged++;
    }
    if (through == Long.MAX_VALUE) state.done.complete(state.history);
  }

  private String verdict(long window, Summary summary) {
    long rows = summary.figures[Summary.ROWS];
    long silenceMs = (window + 1) * Summary.WINDOW_MS - summary.figures[Summary.LATEST];
    double offUsual = Math.abs(rows * state.judged / (double) state.history.figures[Summary.ROWS] - 1);
    return Jobs.JSON.valueToTree(Map.of(
        "start", window * Summary.WINDOW_MS,
        "rows", rows,
        "volume", state.judged == 0 ? "unknown" : outcome(offUsual, 0.15, 0.35),
        "nulls.email", outcome(summary.share(Summary.NULL_EMAILS) - 0.04, 0.05, 0.15),
        "nulls.coupon", outcome(summary.share(Summary.NULL_COUPONS) - 0.7, 0.05, 0.15),
        "duplicates", outcome(summary.share(Summary.DUPLICATES), 0.001, 0.01),
        "orphans", outcome(summary.share(Summary.ORPHANS), 0.002, 0.02),
        "freshness", outcome(silenceMs, Summary.GRACE_MS, 2 * Summary.GRACE_MS),
        "drift", state.judged == 0 ? "unknown" : outcome(summary.psi(state.history), 0.1, 0.25))).toString();
  }

  private static String outcome(double value, double warn, double critical) {
    return value > critical ? "critical" : value > warn ? "warn" : "ok";
  }
}
