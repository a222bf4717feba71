import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.processor.api.*;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.*;

/** The checks in Kafka Streams' Processor API. The argument chooses the store of keys: memory or rocksdb. */
public final class StreamsChecks {
  public static void main(String[] arguments) {
    Jobs.serve(job -> run(job, arguments[0].equals("rocksdb")));
  }

  private static Map<String, Long> run(JsonNode job, boolean rocksDb) throws Exception {
    String name = job.get("name").asText(), prefix = job.get("prefix").asText();
    Map<Integer, Long> endOffsets = prepare(job.get("brokers").asText(), prefix + ".orders", name);
    // Open windows are kept out of the stores, which would serialise them for every row, and out of the
    // processors, which are made anew when a task moves between threads.
    Map<Integer, TreeMap<Long, Summary>> open = new ConcurrentHashMap<>();
    var judging = new JudgeWindows.State(endOffsets.size());

    Duration day = Duration.ofDays(1), kept = Duration.ofDays(2);
    var seen = rocksDb
        ? Stores.persistentWindowStore("seen", kept, day, false)
        : Stores.inMemoryWindowStore("seen", kept, day, false);
    // Every task needs every account. They fit in memory, and the LRU map is the one store that is a hash table.
    int room = job.get("records").asInt() / 10;
    var accounts = Stores.keyValueStoreBuilder(Stores.lruMap("accounts", room), Serdes.Bytes(), Serdes.ByteArray());
    var keys = Serdes.Bytes().deserializer();
    var bytes = Serdes.ByteArray();
    var text = Serdes.String();
    Topology topology = new Topology()
        .addGlobalStore(accounts.withLoggingDisabled(), "accounts-in", keys, bytes.deserializer(),
            prefix + ".accounts", "keep-accounts", KeepAccounts::new)
        .addSource("orders", keys, bytes.deserializer(), prefix + ".orders")
        .addProcessor("scan", () -> new ScanOrders(endOffsets, open), "orders")
        .addStateStore(Stores.windowStoreBuilder(seen, Serdes.Bytes(), bytes), "scan")
        .addSink("summaries-out", name + ".summaries", text.serializer(), bytes.serializer(), "scan")
        .addSource("summaries", text.deserializer(), bytes.deserializer(), name + ".summaries")
        .addProcessor("judge", () -> new JudgeWindows(judging), "summaries")
        .addSink("verdicts", name + ".verdicts", text.serializer(), text.serializer(), "judge");

    // Closing commits, so the verdicts and the changelog are on the broker before the answer is given.
    try (KafkaStreams streams = new KafkaStreams(topology, settings(job))) {
      streams.setUncaughtExceptionHandler(error -> {
        judging.done.completeExceptionally(error);
        return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
      });
      streams.start();
      long[] total = judging.done.get().figures;
      return Map.of(
          "rows", total[Summary.ROWS],
          "nulls", total[Summary.NULL_EMAILS] + total[Summary.NULL_COUPONS],
          "duplicates", total[Summary.DUPLICATES],
          "orphans", total[Summary.ORPHANS]);
    }
  }

  private static Properties settings(JsonNode job) {
    Properties settings = new Properties();
    settings.put("application.id", job.get("name").asText());
    settings.put("bootstrap.servers", job.get("brokers").asText());
    settings.put("state.dir", job.get("folder").asText() + "/streams");
    settings.put("num.stream.threads", Runtime.getRuntime().availableProcessors());
    settings.put("processing.guarantee", "at_least_once");
    settings.put("rocksdb.config.setter", RocksDbSettings.class);
    settings.put("consumer.max.poll.records", 10_000);
    settings.put("consumer.receive.buffer.bytes", 2 << 20);
    settings.put("consumer.fetch.max.wait.ms", 50);
    // A thread learns of a rebalance at its next heartbeat, by default 3 s away.
    settings.put("consumer.heartbeat.interval.ms", 100);
    settings.put("buffered.records.per.partition", 20_000);
    settings.put("producer.batch.size", 512 << 10);
    settings.put("producer.linger.ms", 100);
    return settings;
  }

  /** Creates the job's topics, and returns where each partition of orders ends. */
  private static Map<Integer, Long> prepare(String brokers, String orders, String name) throws Exception {
    try (Admin admin = Admin.create(Map.<String, Object>of("bootstrap.servers", brokers))) {
      var created = admin.createTopics(List.of(".summaries", ".verdicts").stream()
          .map(suffix -> new NewTopic(name + suffix, Optional.of(1), Optional.empty())).toList());
      Map<TopicPartition, OffsetSpec> wanted = new HashMap<>();
      for (var each : admin.describeTopics(List.of(orders)).allTopicNames().get().get(orders).partitions()) {
        wanted.put(new TopicPartition(orders, each.partition()), OffsetSpec.latest());
      }
      Map<Integer, Long> ends = new HashMap<>();
      admin.listOffsets(wanted).all().get().forEach((at, info) -> ends.put(at.partition(), info.offset()));
      created.all().get();
      return ends;
    }
  }

  static final class KeepAccounts extends ContextualProcessor<Bytes, byte[], Void, Void> {
    private static final byte[] PRESENT = {};

    @Override
    public void process(Record<Bytes, byte[]> record) {
      context().<KeyValueStore<Bytes, byte[]>>getStateStore("accounts").put(record.key(), PRESENT);
    }
  }
}
