package glassbox;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;

/** What the journal says of a throwable. */
final class Failure {
  private Failure() {}

  static String outcome(Throwable error) {
    String type = error.getClass().getSimpleName();
    boolean isLimit = type.equals("TimeoutException") || type.equals("TestTimedOutException");
    return isLimit && String.valueOf(error.getMessage()).contains(" timed out after ") ? "timed-out" : "failed";
  }

  /** Adds the message and the stack. A throwable's own methods may throw. */
  static Json describe(Json line, Throwable error) {
    try {
      String message = error.toString();
      StringWriter printed = new StringWriter();
      error.printStackTrace(new PrintWriter(printed));
      String trace = printed.toString();
      return line.put("message", message).put("stack", trace.substring(trace.startsWith(message) ? message.length() : 0));
    } catch (RuntimeException | StackOverflowError unprintable) {
      return line.put("message", error.getClass().getName()).put("stack", frames(error.getStackTrace()));
    }
  }

  static String frames(StackTraceElement[] frames) {
    StringBuilder text = new StringBuilder();
    for (StackTraceElement frame : frames) {
      // Unlike a throwable, a thread lists the hidden classes of lambdas.
      if (!frame.getClassName().contains("/")) {
        text.append("\tat ").append(frame).append('\n');
      }
    }
    return text.toString();
  }

  /** Goes by the annotations of the methods on the stack, as JUnit prunes its own frames since 5.10. */
  static String phase(Throwable error) {
    for (StackTraceElement frame : error.getStackTrace()) {
      if (frame.getClassName().matches("(java|jdk|sun|org\\.junit|org\\.apache\\.maven)\\..*")) {
        continue;
      }
      try {
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        for (Method method : Class.forName(frame.getClassName(), false, loader).getDeclaredMethods()) {
          String phase = method.getName().equals(frame.getMethodName()) ? phase(method) : null;
          if (phase != null) {
            return phase;
          }
        }
      } catch (ClassNotFoundException | LinkageError hidden) {
        // A generated class, or one of another loader.
      }
    }
    return null;
  }

  private static String phase(Method method) {
    for (Annotation annotation : method.getAnnotations()) {
      String name = annotation.annotationType().getName();
      if (name.matches("org\\.junit\\.(.*\\.)?(Before|After)\\w*")) {
        return name.contains(".Before") ? "setup" : "teardown";
      }
    }
    return null;
  }
}
