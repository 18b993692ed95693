package glassbox;

import java.io.File;
import java.io.IOException;
import java.util.Optional;

/** Knows a JVM that a test has started, which inherits MAVEN_OPTS, by a file that marks an ancestor as running tests. */
final class Nesting {
  private Nesting() {}

  /** Marks this process, unless an ancestor is marked: then the result is null. Java 8 cannot tell. */
  static File mark(File folder) throws IOException {
    try {
      Class<?> handle = Class.forName("java.lang.ProcessHandle");
      Object self = handle.getMethod("current").invoke(null);
      for (Object process = self; process != null; ) {
        if (new File(folder, handle.getMethod("pid").invoke(process) + ".running").exists()) {
          return null;
        }
        process = ((Optional<?>) handle.getMethod("parent").invoke(process)).orElse(null);
      }
      File mark = new File(folder, handle.getMethod("pid").invoke(self) + ".running");
      mark.createNewFile();
      return mark;
    } catch (ReflectiveOperationException absent) {
      return new File(folder, "unknown.running");
    }
  }
}
