import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.Utf8;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.api.*;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.WindowStore;

/**
 * Sums up one partition of orders, and forwards one summary a window, not one update a row. The topic is keyed
 * by order id, so repeats meet in one partition and no row is repartitioned.
 */
final class ScanOrders implements Processor<Bytes, byte[], String, byte[]> {
  static final long DAY_MS = 24 * 3_600_000;
  private static final int WINDOWS_A_DAY = (int) (DAY_MS / Summary.WINDOW_MS);

  private final Map<Integer, Long> endOffsets;
  private final Map<Integer, TreeMap<Long, Summary>> openByPartition;
  private TreeMap<Long, Summary> open;
  private ProcessorContext<String, byte[]> context;
  private KeyValueStore<Bytes, byte[]> accounts;
  /** Filed by day, so that a look-up is two point reads and expiry drops a segment. Holds the window of the day. */
  private WindowStore<Bytes, byte[]> seen;
  private BinaryDecoder decoder;
  private final Utf8 account = new Utf8();
  private long lastOffset;

  ScanOrders(Map<Integer, Long> endOffsets, Map<Integer, TreeMap<Long, Summary>> openByPartition) {
    this.endOffsets = endOffsets;
    this.openByPartition = openByPartition;
  }

  @Override
  public void init(ProcessorContext<String, byte[]> context) {
    this.context = context;
    accounts = context.getStateStore("accounts");
    seen = context.getStateStore("seen");
    open = openByPartition.computeIfAbsent(context.taskId().partition(), any -> new TreeMap<>());
    lastOffset = endOffsets.get(context.taskId().partition()) - 1;
  }

  @Override
  public void process(Record<Bytes, byte[]> record) {
    long at;
    try {
      at = count(record.key(), record.value());
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    boolean atEnd = context.recordMetadata().get().offset() == lastOffset;
    long firstOpen = atEnd ? Long.MAX_VALUE : (at - Summary.GRACE_MS) / Summary.WINDOW_MS;
    while (!open.isEmpty() && open.firstKey() < firstOpen) {
      var closed = open.pollFirstEntry();
      forward(closed.getKey(), closed.getValue(), record);
    }
    if (atEnd) forward(Long.MAX_VALUE, new Summary(), record);
  }

  private void forward(long window, Summary summary, Record<?, ?> cause) {
    context.forward(new Record<>(context.taskId().partition() + " " + window, summary.toBytes(), cause.timestamp()));
  }

  /** Decodes straight from the bytes, skipping what no check needs. Returns the row's event time. */
  private long count(Bytes key, byte[] value) throws IOException {
    decoder = DecoderFactory.get().binaryDecoder(value, decoder);
    decoder.skipString();
    long at = decoder.readLong();
    long window = at / Summary.WINDOW_MS;
    Summary summary = open.computeIfAbsent(window, any -> new Summary());
    long[] figures = summary.figures;
    figures[Summary.ROWS]++;
    figures[Summary.LATEST] = Math.max(figures[Summary.LATEST], at);
    decoder.readString(account);
    byte[] accountId = Arrays.copyOf(account.getBytes(), account.getByteLength());
    if (accounts.get(Bytes.wrap(accountId)) == null) figures[Summary.ORPHANS]++;
    summary.addAmount(decoder.readDouble());
    decoder.readInt();
    decoder.readEnum();
    if (decoder.readIndex() == 0) figures[Summary.NULL_EMAILS]++;
    else decoder.skipString();
    if (decoder.readIndex() == 0) figures[Summary.NULL_COUPONS]++;
    if (repeats(key, window)) figures[Summary.DUPLICATES]++;
    return at;
  }

  private boolean repeats(Bytes key, long window) {
    long today = window / WINDOWS_A_DAY * DAY_MS;
    byte slot = (byte) (window % WINDOWS_A_DAY);
    boolean repeated = seen.fetch(key, today) != null;
    if (!repeated) {
      byte[] yesterday = seen.fetch(key, today - DAY_MS);
      repeated = yesterday != null && yesterday[0] > slot;
    }
    seen.put(key, new byte[] {slot}, today);
    return repeated;
  }
}
