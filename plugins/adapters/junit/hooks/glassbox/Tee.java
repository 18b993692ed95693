package glassbox;

import java.io.PrintStream;
import java.nio.charset.Charset;
import java.util.function.Consumer;

/** Looks at what is printed. Text goes on as text, so that the real stream encodes it as it would have. */
final class Tee extends PrintStream {
  final PrintStream real;
  private final Consumer<String> observer;

  Tee(PrintStream real, Consumer<String> observer) {
    super(real);
    this.real = real;
    this.observer = observer;
  }

  @Override
  public void write(int octet) {
    real.write(octet);
    observer.accept(String.valueOf((char) (octet & 0xff)));
  }

  @Override
  public void write(byte[] bytes, int offset, int length) {
    real.write(bytes, offset, length);
    observer.accept(new String(bytes, offset, length, Charset.defaultCharset()));
  }

  @Override
  public void print(String text) {
    real.print(text);
    observer.accept(String.valueOf(text));
  }

  @Override
  public void println(String text) {
    real.println(text);
    observer.accept(text + "\n");
  }

  @Override
  public void print(Object value) {
    print(String.valueOf(value));
  }

  @Override
  public void println(Object value) {
    println(String.valueOf(value));
  }

  @Override
  public void print(char letter) {
    print(String.valueOf(letter));
  }

  @Override
  public void print(char[] letters) {
    print(String.valueOf(letters));
  }

  @Override
  public void close() {
    real.close();
  }
}
