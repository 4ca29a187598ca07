package dev.cortado.bench;

/** Measures the trials of one kind of benchmark, in a {@link Worker}. */
interface Suite extends AutoCloseable {
    /** Does whatever needs no run on the device. Many threads call it at once, and never during a timing. */
    void prepare(Trial trial);

    Measurement measure(Trial trial);

    @Override
    void close();
}
