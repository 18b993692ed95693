package glassbox;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestExecutionResult.Status;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** The execution of one plan. Surefire may run several in a JVM: one for each class, or for each retry. */
final class Recording {
  private static final Set<String> PLANNED = new HashSet<>();
  private static Journal journal;
  private static volatile Recording current;
  private static int plans;

  private final TestPlan plan;
  private final File mark;
  private final Output output = new Output();
  private final int number = ++plans;
  private final Map<TestIdentifier, Integer> ordinals = new HashMap<>();
  private final Map<TestIdentifier, Double> starts = new HashMap<>();
  private final Map<TestIdentifier, Thread> running = new HashMap<>();

  private Recording(TestPlan plan, File mark) {
    this.plan = plan;
    this.mark = mark;
  }

  /** Null for a plan that a test runs, in this JVM or in a child. */
  static synchronized Recording start(TestPlan plan) throws IOException, URISyntaxException {
    if (journal == null) {
      journal = new Journal();
      Runtime.getRuntime().addShutdownHook(new Thread(Recording::atExit, "glassbox"));
    }
    File mark = current == null ? Nesting.mark(journal.folder) : null;
    if (mark == null) {
      return null;
    }
    journal.write(Journal.line("started")
        .put("name", Agent.arguments == null ? "surefire" : "junit")
        .put("worker", journal.name)
        .put("cwd", System.getProperty("user.dir"))
        .put("arguments", Agent.arguments)
        .put("selects-iterations", hasResource("org/junit/platform/engine/discovery/IterationSelector.class"))
        .put("module", System.getProperty("basedir"))
        .put("maven-root", System.getenv("MAVEN_PROJECTBASEDIR"))
        .put("maven-arguments", System.getenv("MAVEN_CMD_LINE_ARGS")));
    long tests = plan.countTestIdentifiers(node -> node.isTest() && PLANNED.add(node.getUniqueId()));
    journal.write(Journal.line("plan").put("tests", tests));
    current = new Recording(plan, mark);
    current.output.watch();
    return current;
  }

  private static boolean hasResource(String path) {
    return Recording.class.getClassLoader().getResource(path) != null;
  }

  synchronized void finish() throws IOException {
    current = null;
    mark.delete();
    output.unwatch();
    journal.write(Journal.line("finished"));
  }

  synchronized void registered(TestIdentifier node) throws IOException {
    if (node.isTest()) {
      count(node);
    }
  }

  synchronized void began(TestIdentifier node) throws IOException {
    starts.put(node, Journal.now());
    running.put(node, Thread.currentThread());
    output.begin(node, node.isTest());
    if (node.isTest()) {
      journal.write(line("begin", node, null, null));
    }
  }

  /** Surefire counts a disabled method that would generate tests; the console launcher does not. */
  synchronized void skipped(TestIdentifier node) throws IOException {
    if (node.isTest() || Agent.arguments == null && plan.getChildren(node).isEmpty()) {
      count(node);
      journal.write(end(node, "skipped", null, null));
    }
    for (TestIdentifier child : plan.getChildren(node)) {
      if (!starts.containsKey(child)) {
        skipped(child);
      }
    }
  }

  /** A container that fails, as by its `@BeforeAll`, counts as one test: both runners list it among the failures. */
  synchronized void ended(TestIdentifier node, TestExecutionResult result) throws IOException {
    running.remove(node);
    String printed = output.end(node);
    if (result.getStatus() == Status.ABORTED) {
      skipped(node);
    } else if (result.getStatus() == Status.FAILED) {
      Throwable error = result.getThrowable().orElseGet(AssertionError::new);
      String phase = node.isTest() ? Failure.phase(error) : hasBegunBelow(node) ? "teardown" : "setup";
      count(node);
      journal.write(Failure.describe(end(node, Failure.outcome(error), phase, printed), error));
    } else if (node.isTest()) {
      journal.write(end(node, "passed", null, null));
    }
  }

  /** Tells where the tests are that `System.exit` or a signal cuts off. */
  private static void atExit() {
    try {
      Recording recording = current;
      if (recording != null) {
        recording.interrupt();
      }
    } catch (Throwable failure) {
      // Their `begin` lines still name them.
    }
  }

  private synchronized void interrupt() throws IOException {
    for (TestIdentifier node : running.keySet()) {
      if (plan.getChildren(node).stream().noneMatch(running::containsKey)) {
        count(node);
        String stack = Failure.frames(running.get(node).getStackTrace());
        journal.write(end(node, "interrupted", null, output.end(node)).put("stack", stack));
      }
    }
  }

  private boolean hasBegunBelow(TestIdentifier node) {
    return plan.getChildren(node).stream().anyMatch(starts::containsKey);
  }

  private void count(TestIdentifier node) throws IOException {
    if (PLANNED.add(node.getUniqueId())) {
      journal.write(Journal.line("plan").put("tests", 1));
    }
  }

  private Json end(TestIdentifier node, String outcome, String phase, String printed) {
    double duration = starts.containsKey(node) ? Journal.now() - starts.get(node) : 0;
    return line("test", node, phase, printed).put("outcome", outcome).put("duration", duration);
  }

  private Json line(String type, TestIdentifier node, String phase, String printed) {
    String id = journal.name + node.getUniqueId();
    String attempt = journal.name + "-" + number + "-" + ordinals.computeIfAbsent(node, it -> ordinals.size());
    Json attrs = Names.attrs(plan, node).put("attempt", attempt).put("worker", journal.name);
    return Journal.line(type)
        .put("id", id)
        .put("name", Names.title(plan, node))
        .put("started", starts.getOrDefault(node, Journal.now()))
        .put("attrs", attrs.put("phase", phase).put("output", printed));
  }
}
