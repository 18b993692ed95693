package glassbox;

/** A JSON object of strings, numbers, booleans and such objects. */
final class Json {
  /** Of each end of a longer text. It keeps a line within what the reader takes. */
  private static final int END_CHARS = 256 * 1024;

  private final StringBuilder fields = new StringBuilder();

  /** Null is left out. */
  Json put(String key, Object value) {
    if (value != null) {
      fields.append(fields.length() == 0 ? "\"" : ",\"").append(key).append("\":");
      if (value instanceof String) {
        quote(abridged((String) value));
      } else {
        fields.append(value);
      }
    }
    return this;
  }

  private static String abridged(String text) {
    int tail = text.length() - END_CHARS;
    return tail <= END_CHARS ? text : text.substring(0, END_CHARS) + "\n\u2026\n" + text.substring(tail);
  }

  private void quote(String text) {
    fields.append('"');
    for (char c : text.toCharArray()) {
      if (c < ' ' || c == '"' || c == '\\') {
        fields.append("\\u00").append(Character.forDigit(c >> 4, 16)).append(Character.forDigit(c & 15, 16));
      } else {
        fields.append(c);
      }
    }
    fields.append('"');
  }

  @Override
  public String toString() {
    return "{" + fields + "}";
  }
}
