package glassbox;

/** An agent's jar joins the class path, also under `java -jar`, and `java.class.path` stays as it is. It changes no class. */
public final class Agent {
  /** The file in which the shim has noted the arguments of `java`. Null under Maven. */
  static volatile String arguments;

  private Agent() {}

  public static void premain(String option) {
    arguments = option;
  }
}
