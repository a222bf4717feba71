import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.*;

/** Runs Kafka's own tools in one JVM: a command a line, with tabs between its words. Answers each with a line. */
public class Administrator {
  public static void main(String[] arguments) throws Exception {
    PrintStream answers = System.out;
    System.setOut(new PrintStream(OutputStream.nullOutputStream()));
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
    // The class has moved between releases.
    Class<?> exit;
    try {
      exit = Class.forName("org.apache.kafka.common.utils.internals.Exit");
    } catch (ClassNotFoundException moved) {
      exit = Class.forName("org.apache.kafka.common.utils.Exit");
    }
    Class<?> procedure = Class.forName(exit.getName() + "$Procedure");
    Object stay = java.lang.reflect.Proxy.newProxyInstance(exit.getClassLoader(), new Class<?>[] {procedure},
        (proxy, method, values) -> {
          if ((int) values[0] != 0) throw new IllegalStateException("status " + values[0]);
          return null;
        });
    exit.getMethod("setExitProcedure", procedure).invoke(null, stay);

    for (String line; (line = lines.readLine()) != null; ) {
      String[] words = line.split("\t");
      String[] rest = Arrays.copyOfRange(words, 1, words.length);
      try {
        switch (words[0]) {
          case "kafka-topics" -> org.apache.kafka.tools.TopicCommand.main(rest);
          case "kafka-acls" -> org.apache.kafka.tools.AclCommand.main(rest);
          case "kafka-configs" -> org.apache.kafka.tools.ConfigCommand.main(rest);
          case "scram" -> addCredential(rest);
          default -> throw new IllegalArgumentException(words[0]);
        }
        answers.println("done");
      } catch (Exception error) {
        answers.println(error.toString().replace('\n', ' '));
      }
    }
  }

  /** Broker, mechanism, user and password. kafka-configs cannot take a password with punctuation. */
  static void addCredential(String[] words) throws Exception {
    try (Admin admin = Admin.create(Map.<String, Object>of("bootstrap.servers", words[0]))) {
      var info = new ScramCredentialInfo(ScramMechanism.fromMechanismName(words[1]), 4096);
      admin.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion(words[2], info, words[3]))).all().get();
    }
  }
}
