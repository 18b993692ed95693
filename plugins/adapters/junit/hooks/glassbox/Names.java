package glassbox;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** What a node of a plan is called, and by what it is selected. */
final class Names {
  private static final Pattern GENERATED = Pattern.compile(":#(\\d+)]$");

  private Names() {}

  /** The titles below the engine's. */
  static String title(TestPlan plan, TestIdentifier node) {
    TestIdentifier parent = plan.getParent(node).orElse(null);
    boolean isTop = parent == null || !parent.getParentId().isPresent();
    return isTop ? ownTitle(node) : title(plan, parent) + " \u203a " + ownTitle(node);
  }

  /**
   * As the runner prints it, so that a printed failure is known to be this one: the console launcher has display names,
   * and Surefire classes, methods and numbers. Parameter types are left out.
   */
  private static String ownTitle(TestIdentifier node) {
    String shown = node.getDisplayName();
    TestSource source = node.getSource().orElse(null);
    boolean isOfMaven = Agent.arguments == null;
    String number = number(node);
    if (number != null) {
      return isOfMaven && !shown.contains("[" + number + "]") ? "[" + number + "] " + shown : shown;
    } else if (source instanceof MethodSource) {
      String method = ((MethodSource) source).getMethodName();
      return shown.startsWith(method + "(") || isOfMaven && !shown.startsWith(method + "[") ? method : shown;
    } else if (source instanceof ClassSource && isOfMaven && node.isContainer()) {
      return ((ClassSource) source).getClassName().replaceFirst(".*[.$]", "");
    }
    return shown;
  }

  /** From 1, among the nodes that a method generates. Null for any other node. */
  private static String number(TestIdentifier node) {
    Matcher matcher = GENERATED.matcher(node.getUniqueId());
    return matcher.find() ? matcher.group(1) : null;
  }

  /** The class and the method that declare the node, and the number of the node right below that method. */
  static Json attrs(TestPlan plan, TestIdentifier node) {
    Json attrs = new Json();
    for (TestIdentifier below = null; node != null; below = node, node = plan.getParent(node).orElse(null)) {
      TestSource source = node.getSource().orElse(null);
      if (source instanceof ClassSource) {
        return attrs.put("junit-class", ((ClassSource) source).getClassName());
      }
      if (source instanceof MethodSource && number(node) == null) {
        MethodSource method = (MethodSource) source;
        return attrs
            .put("junit-class", method.getClassName())
            .put("junit-method", method.getMethodName())
            .put("junit-parameters", method.getMethodParameterTypes())
            .put("junit-iteration", below == null ? null : number(below));
      }
    }
    return attrs;
  }
}
