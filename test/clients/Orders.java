import io.apicurio.registry.serde.avro.AvroKafkaSerializer;
import java.util.*;
import java.util.concurrent.Future;
import org.apache.avro.Schema;
import org.apache.avro.generic.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Writes the rows that orders.ts describes, with Kafka's producer and Apicurio's serializer.
 * Arguments: brokers, registry, two schemas, then for each topic its name and settings: "topic,key=value,...".
 */
public class Orders {
  public static void main(String[] args) throws Exception {
    Schema[] schemas = {new Schema.Parser().parse(args[2]), new Schema.Parser().parse(args[3])};
    for (String job : Arrays.copyOfRange(args, 4, args.length)) {
      String[] words = job.split(",");
      var settings = new HashMap<String, Object>(Map.of(
          "bootstrap.servers", args[0],
          "linger.ms", 1000,
          "key.serializer", StringSerializer.class,
          "value.serializer", AvroKafkaSerializer.class,
          "apicurio.registry.url", args[1],
          "apicurio.registry.auto-register", true));
      for (int at = 1; at < words.length; at++) settings.put(words[at].split("=")[0], words[at].split("=")[1]);
      try (var producer = new KafkaProducer<String, GenericRecord>(settings)) {
        var sent = new ArrayList<Future<?>>();
        for (int n = 0; n < 600; n++) sent.add(producer.send(new ProducerRecord<>(words[0], "k" + n, row(schemas, n))));
        producer.flush();
        for (var result : sent) result.get();
      }
    }
    Runtime.getRuntime().halt(0);
  }

  static GenericRecord row(Schema[] schemas, int n) {
    var row = new GenericData.Record(schemas[n % 2]);
    row.put("id", (1L << 60) + (n >= 590 ? n - 10 : n));
    row.put("at", 1709294400000L + n * 300L);
    row.put("amount", n >= 200 && n < 300 ? null : n / 4.0);
    if (n % 2 == 1) row.put("currency", "EUR");
    return row;
  }
}
