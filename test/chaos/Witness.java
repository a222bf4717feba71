import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.*;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.*;

/**
 * Feeds, steers and reads a cluster with Apache Kafka's own clients. Each line of standard input is a request.
 * Its answer is any number of lines, then "ok" or "error ...". Bytes are in hex, and "-" is null.
 */
public class Witness {
  static final int PATIENCE_MS = 120_000;
  static final HexFormat HEX = HexFormat.of();
  static final PrintStream out = new PrintStream(new BufferedOutputStream(System.out), false, UTF_8);
  static final Map<String, KafkaProducer<byte[], byte[]>> producers = new HashMap<>();
  static String brokers;
  static Admin admin;

  public static void main(String[] args) throws Exception {
    brokers = args[0];
    admin = Admin.create(Map.of("bootstrap.servers", brokers, "default.api.timeout.ms", PATIENCE_MS));
    var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = in.readLine()) != null; out.flush()) {
      var words = List.of(line.split(" "));
      try {
        serve(words.get(0), words.subList(1, words.size()));
        out.println("ok");
      } catch (Exception error) {
        out.println("error " + (error + ", " + error.getCause()).replace('\n', ' '));
      }
    }
    Runtime.getRuntime().halt(0);
  }

  static void serve(String verb, List<String> args) throws Exception {
    String first = args.isEmpty() ? "" : args.get(0);
    switch (verb) {
      case "create" -> admin.createTopics(
          List.of(new NewTopic(first, Integer.parseInt(args.get(1)), (short) 3))).all().get();
      case "configure" -> admin.incrementalAlterConfigs(Map.of(
          new ConfigResource(ConfigResource.Type.TOPIC, first),
          args.stream().skip(1).map(setting -> setting.split("="))
              .map(pair -> new AlterConfigOp(new ConfigEntry(pair[0], pair[1]), AlterConfigOp.OpType.SET))
              .toList())).all().get();
      case "begin" -> producers.computeIfAbsent(first, Witness::producer).beginTransaction();
      case "send" -> send(producers.get(first), args.subList(1, args.size()));
      case "commit" -> producers.get(first).commitTransaction();
      case "abort" -> producers.get(first).abortTransaction();
      case "open-transactions" -> admin
          .listTransactions(new ListTransactionsOptions().filterStates(List.of(TransactionState.ONGOING)))
          .all().get().forEach(listing -> out.println(listing.transactionalId()));
      case "offsets" -> admin.listConsumerGroupOffsets(first).partitionsToOffsetAndMetadata().get()
          .forEach((partition, committed) -> out.println(partition.topic() + " " + committed.offset()));
      case "partitions" -> partitions().forEach((partition, info) -> out.println(
          partition + " " + (info.leader() == null ? -1 : info.leader().id()) + " " + info.isr().size()));
      case "move-leaders" -> moveLeaders();
      case "read" -> read(first, args.get(1));
      default -> throw new IllegalArgumentException(verb);
    }
  }

  static KafkaProducer<byte[], byte[]> producer(String id) {
    var producer = new KafkaProducer<>(
        Map.<String, Object>of("bootstrap.servers", brokers, "transactional.id", id,
            "max.block.ms", PATIENCE_MS, "transaction.timeout.ms", PATIENCE_MS, "request.timeout.ms", 10_000),
        new ByteArraySerializer(), new ByteArraySerializer());
    producer.initTransactions();
    return producer;
  }

  /** Each record is topic,partition,key,value. */
  static void send(KafkaProducer<byte[], byte[]> producer, List<String> records) throws Exception {
    var sent = new ArrayList<Future<RecordMetadata>>();
    for (String text : records) {
      String[] part = text.split(",");
      byte[] value = part[3].equals("-") ? null : HEX.parseHex(part[3]);
      var record = new ProducerRecord<>(part[0], Integer.valueOf(part[1]), HEX.parseHex(part[2]), value);
      record.headers().add("origin", "feed".getBytes(UTF_8));
      sent.add(producer.send(record));
    }
    producer.flush();
    for (var result : sent) result.get();
  }

  /** Kafka's own topics too: their leaders are the group and transaction coordinators. */
  static Map<TopicPartition, TopicPartitionInfo> partitions() throws Exception {
    var names = admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get();
    var all = new HashMap<TopicPartition, TopicPartitionInfo>();
    admin.describeTopics(names).allTopicNames().get().forEach((name, topic) ->
        topic.partitions().forEach(info -> all.put(new TopicPartition(name, info.partition()), info)));
    return all;
  }

  static void moveLeaders() throws Exception {
    var plan = new HashMap<TopicPartition, Optional<NewPartitionReassignment>>();
    partitions().forEach((partition, info) -> {
      int leader = info.leader().id();
      var replicas = List.of((leader + 1) % 3, (leader + 2) % 3, leader);
      plan.put(partition, Optional.of(new NewPartitionReassignment(replicas)));
    });
    admin.alterPartitionReassignments(plan).all().get();
    admin.electLeaders(ElectionType.PREFERRED, plan.keySet()).partitions().get();
  }

  /** One line a record: partition, offset, timestamp, key, value, then name=value for each header. */
  static void read(String topic, String isolation) throws Exception {
    var settings = Map.<String, Object>of(
        "bootstrap.servers", brokers, "isolation.level", isolation, "fetch.max.wait.ms", 20);
    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      var partitions = consumer.partitionsFor(topic).stream()
          .map(info -> new TopicPartition(topic, info.partition())).toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      var ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
        for (var record : consumer.poll(Duration.ofMillis(50))) {
          out.print(record.partition() + " " + record.offset() + " " + record.timestamp());
          out.print(" " + hex(record.key()) + " " + hex(record.value()));
          for (var header : record.headers()) out.print(" " + header.key() + "=" + hex(header.value()));
          out.println();
        }
      }
    }
  }

  static String hex(byte[] bytes) {
    return bytes == null ? "-" : HEX.formatHex(bytes);
  }
}
