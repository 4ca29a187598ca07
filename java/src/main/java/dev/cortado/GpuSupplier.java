package dev.cortado;

import java.io.Serializable;
import java.util.function.Supplier;

/**
 * Work that gives a result. Write it as a lambda or a method reference; calling it on the JVM defines the right answer.
 * It is {@link Serializable} only so that its code can be found: what it captures need not be.
 *
 * @param <T> the type of the result
 */
@FunctionalInterface
public interface GpuSupplier<T> extends Supplier<T>, Serializable {}
