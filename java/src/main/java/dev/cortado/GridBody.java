package dev.cortado;

import java.io.Serializable;

/**
 * What each thread of a {@link Grid} runs. It is {@link Serializable} only so that its code can be found: what it
 * captures need not be.
 */
@FunctionalInterface
public interface GridBody extends Serializable {
    /** Runs one thread. */
    void run(KernelContext ctx);
}
