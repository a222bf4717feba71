import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Map;

/** Takes a job from each line of standard input, and answers with its counts. See bench/contest.ts. */
final class Jobs {
  static final ObjectMapper JSON = new ObjectMapper();

  interface Work {
    Map<String, Long> run(JsonNode job) throws Exception;
  }

  static void serve(Work work) {
    PrintStream answers = System.out;
    try (BufferedReader lines = new BufferedReader(new InputStreamReader(System.in))) {
      for (String line; (line = lines.readLine()) != null; ) {
        answers.println(JSON.writeValueAsString(work.run(JSON.readTree(line))));
      }
    } catch (Exception error) {
      error.printStackTrace();
      System.exit(2);
    }
  }
}
