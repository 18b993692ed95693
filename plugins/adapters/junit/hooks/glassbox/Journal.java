package glassbox;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;

/** Writes the journal of this JVM, a line at a time. The jar lies in a folder of the run's scratch folder. */
final class Journal {
  private static final long ORIGIN_MS = System.currentTimeMillis();
  private static final long ORIGIN_NS = System.nanoTime();
  private static final int PROGRESS_INTERVAL_MS = 1000;

  final File folder;
  /** Tells this journal from those of other JVMs. */
  final String name = ORIGIN_MS + "-" + Long.toHexString(ORIGIN_NS);

  private OutputStream file;
  private double lastProgress;

  Journal() throws URISyntaxException {
    File jar = new File(Journal.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    folder = new File(jar.getParentFile().getParentFile(), "journal/junit");
    folder.getParentFile().mkdir();
    folder.mkdir();
  }

  /** Milliseconds since the epoch. */
  static double now() {
    return ORIGIN_MS + (System.nanoTime() - ORIGIN_NS) / 1e6;
  }

  static Json line(String type) {
    return new Json().put("type", type);
  }

  /** Also tells the host that the tests move on. Unlike a channel, a stream is not closed by a test's interrupt. */
  void write(Json line) throws IOException {
    if (file == null) {
      file = new FileOutputStream(new File(folder, name + ".jsonl"), true);
    }
    file.write((line + "\n").getBytes(StandardCharsets.UTF_8));
    if (now() - lastProgress >= PROGRESS_INTERVAL_MS) {
      lastProgress = now();
      try (OutputStream progress = new FileOutputStream(new File(folder.getParentFile(), "progress"), true)) {
        progress.write('.');
      }
    }
  }
}
