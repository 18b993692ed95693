package glassbox;

import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** The launcher finds this by its service file. Nothing that is thrown gets out, as the launcher would print it. */
public final class Listener implements TestExecutionListener {
  /** Null between plans, and for a plan that a test runs. */
  private volatile Recording recording;

  private interface Step {
    void take(Recording recording) throws Exception;
  }

  public Listener() {}

  @Override
  public void testPlanExecutionStarted(TestPlan plan) {
    try {
      recording = Recording.start(plan);
    } catch (Throwable failure) {
      recording = null;
    }
  }

  @Override
  public void testPlanExecutionFinished(TestPlan plan) {
    record(Recording::finish);
    recording = null;
  }

  @Override
  public void dynamicTestRegistered(TestIdentifier node) {
    record(recording -> recording.registered(node));
  }

  @Override
  public void executionSkipped(TestIdentifier node, String reason) {
    record(recording -> recording.skipped(node));
  }

  @Override
  public void executionStarted(TestIdentifier node) {
    record(recording -> recording.began(node));
  }

  @Override
  public void executionFinished(TestIdentifier node, TestExecutionResult result) {
    record(recording -> recording.ended(node, result));
  }

  private void record(Step step) {
    try {
      if (recording != null) {
        step.take(recording);
      }
    } catch (Throwable failure) {
      // It costs the evidence, not the test.
    }
  }
}
