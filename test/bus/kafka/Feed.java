import java.io.*;
import java.util.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.serialization.*;

/**
 * Writes with Apache Kafka's own producer. Each line of standard input is one step:
 *
 *   bulk TOPIC CODEC COUNT    "row 0", "row 1", ... in as few batches as it can
 *   begin ID | send ID TOPIC VALUE | commit ID | abort ID
 *
 * The key of a `send` is four zero bytes, like that of an abort marker. Open transactions are left open.
 */
public class Feed {
  public static void main(String[] args) throws Exception {
    var open = new HashMap<String, KafkaProducer<byte[], String>>();
    for (String line : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
      String[] word = line.trim().split(" ");
      switch (word[0]) {
        case "bulk" -> bulk(args[0], word[1], word[2], Integer.parseInt(word[3]));
        case "begin" -> open.computeIfAbsent(word[1], id -> {
          var producer = producer(args[0], Map.of("transactional.id", id, "linger.ms", 0));
          producer.initTransactions();
          return producer;
        }).beginTransaction();
        case "send" -> open.get(word[1]).send(new ProducerRecord<>(word[2], 0, new byte[4], word[3])).get();
        case "commit" -> open.get(word[1]).commitTransaction();
        case "abort" -> open.get(word[1]).abortTransaction();
        default -> throw new IllegalArgumentException(line);
      }
    }
    Runtime.getRuntime().halt(0);
  }

  static void bulk(String brokers, String topic, String codec, int count) throws Exception {
    int bytes = 8 << 20;
    var settings = Map.<String, Object>of(
        "compression.type", codec, "batch.size", bytes, "max.request.size", bytes, "linger.ms", 60_000);
    try (var producer = producer(brokers, settings)) {
      var sent = new ArrayList<java.util.concurrent.Future<?>>();
      for (int n = 0; n < count; n++) sent.add(producer.send(new ProducerRecord<>(topic, 0, null, "row " + n)));
      producer.flush();
      for (var result : sent) result.get();
    }
  }

  static KafkaProducer<byte[], String> producer(String brokers, Map<String, Object> extra) {
    var settings = new HashMap<>(extra);
    settings.put("bootstrap.servers", brokers);
    return new KafkaProducer<>(settings, new ByteArraySerializer(), new StringSerializer());
  }
}
