import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.Map;
import org.apache.kafka.tools.ConsumerPerformance;

/** Kafka's own ConsumerPerformance, called again in one JVM so that it can be warmed up. */
public final class ReadOnly {
  public static void main(String[] arguments) {
    Jobs.serve(job -> {
      ByteArrayOutputStream report = new ByteArrayOutputStream();
      System.setOut(new PrintStream(report, true));
      ConsumerPerformance.main(new String[] {
        "--bootstrap-server", job.get("brokers").asText(),
        "--include", job.get("prefix").asText() + "\\.(accounts|orders)",
        "--num-records", job.get("records").asText(),
        "--group", job.get("name").asText(),
        "--hide-header",
        "--command-property", "max.poll.records=10000",
        // Closing waits for the fetch in flight.
        "--command-property", "fetch.max.wait.ms=10",
      });
      // start.time, end.time, data.consumed.in.MB, MB.sec, data.consumed.in.nMsg, ...
      return Map.of("records", Long.parseLong(report.toString().split(", ")[4]));
    });
  }
}
