package dev.cortado;

import java.io.Serializable;

/**
 * Work that writes to arrays and gives no result. It is {@link Serializable} only so that its code can be found: what
 * it captures need not be.
 */
@FunctionalInterface
public interface GpuRunnable extends Runnable, Serializable {}
