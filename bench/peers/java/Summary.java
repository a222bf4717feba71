import java.nio.ByteBuffer;
import java.util.Arrays;

/** What is known of one window. Summaries of different partitions add up. */
final class Summary {
  static final long WINDOW_MS = 15 * 60_000;
  static final long GRACE_MS = 5 * 60_000;
  /** The deciles of `amount`. Given, where the checker has to learn them. */
  static final double[] EDGES = {20, 28, 36, 45, 55, 67, 83, 107, 152};

  static final int ROWS = 0, NULL_EMAILS = 1, NULL_COUPONS = 2, DUPLICATES = 3, ORPHANS = 4, BUCKETS = 5;
  static final int LATEST = BUCKETS + EDGES.length + 1;

  final long[] figures = new long[LATEST + 1];

  void addAmount(double amount) {
    int found = Arrays.binarySearch(EDGES, amount);
    figures[BUCKETS + (found < 0 ? -found - 1 : found)]++;
  }

  void add(Summary other) {
    for (int at = 0; at < LATEST; at++) figures[at] += other.figures[at];
    figures[LATEST] = Math.max(figures[LATEST], other.figures[LATEST]);
  }

  double share(int figure) {
    return figures[figure] / (double) Math.max(1, figures[ROWS]);
  }

  double psi(Summary reference) {
    double sum = 0;
    for (int at = BUCKETS; at < LATEST; at++) {
      double p = Math.max(1e-4, share(at)), q = Math.max(1e-4, reference.share(at));
      sum += (p - q) * Math.log(p / q);
    }
    return sum;
  }

  byte[] toBytes() {
    ByteBuffer bytes = ByteBuffer.allocate(8 * figures.length);
    bytes.asLongBuffer().put(figures);
    return bytes.array();
  }

  static Summary of(byte[] bytes) {
    Summary summary = new Summary();
    ByteBuffer.wrap(bytes).asLongBuffer().get(summary.figures);
    return summary;
  }
}
