package glassbox;

import java.util.ArrayList;
import java.util.List;

/** Gathers what the running nodes print. Its lock is held for nothing that could print or wait. */
final class Output {
  /** Of the end of one node's output. */
  private static final int KEPT_CHARS = 64 * 1024;

  private final Tee out = new Tee(System.out, this::add);
  private final Tee err = new Tee(System.err, this::add);
  /** In the order in which they began. */
  private final List<Part> parts = new ArrayList<>();

  private static final class Part {
    final Object node;
    final boolean isTest;
    final Thread thread = Thread.currentThread();
    final StringBuilder text = new StringBuilder();

    Part(Object node, boolean isTest) {
      this.node = node;
      this.isTest = isTest;
    }
  }

  void watch() {
    if (out.real != null && err.real != null) {
      System.setOut(out);
      System.setErr(err);
    }
  }

  /** A stream that a test has put in place stays. */
  void unwatch() {
    if (System.out == out) {
      System.setOut(out.real);
    }
    if (System.err == err) {
      System.setErr(err.real);
    }
  }

  synchronized void begin(Object node, boolean isTest) {
    parts.add(new Part(node, isTest));
  }

  /** Null if it printed nothing. */
  synchronized String end(Object node) {
    for (Part part : parts) {
      if (part.node.equals(node)) {
        parts.remove(part);
        return part.text.length() == 0 ? null : part.text.toString();
      }
    }
    return null;
  }

  /** It is of this thread's innermost node. What another thread prints, as a server's does, is of the only running test. */
  private synchronized void add(String text) {
    Part own = null;
    Part test = null;
    int tests = 0;
    for (Part part : parts) {
      own = part.thread == Thread.currentThread() ? part : own;
      test = part.isTest ? part : test;
      tests += part.isTest ? 1 : 0;
    }
    Part part = own == null && tests == 1 ? test : own;
    if (part != null) {
      part.text.append(text, Math.max(0, text.length() - KEPT_CHARS), text.length());
      if (part.text.length() > 2 * KEPT_CHARS) {
        part.text.delete(0, part.text.length() - KEPT_CHARS);
      }
    }
  }
}
