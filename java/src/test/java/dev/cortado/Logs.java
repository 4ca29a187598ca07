package dev.cortado;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects what the library logs, for as long as it is open. */
final class Logs extends Handler implements AutoCloseable {
    private final Logger logger = Logger.getLogger("dev.cortado");
    private final List<String> lines = new CopyOnWriteArrayList<>();

    Logs() {
        logger.addHandler(this);
        logger.setUseParentHandlers(false);
    }

    /** Each as {@code LEVEL thread: message}. */
    List<String> containing(String text) {
        return lines.stream().filter(line -> line.contains(text)).toList();
    }

    @Override
    public void publish(LogRecord entry) {
        lines.add(entry.getLevel() + " " + Thread.currentThread().getName() + ": " + entry.getMessage());
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.removeHandler(this);
        logger.setUseParentHandlers(true);
    }
}
