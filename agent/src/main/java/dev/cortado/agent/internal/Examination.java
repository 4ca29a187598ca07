package dev.cortado.agent.internal;

import dev.cortado.internal.compile.Call;
import org.jspecify.annotations.Nullable;

/** Times the decision about one call, to tell what the next such decision would cost. */
final class Examination {
    private final int slot;
    private final long start;
    private long findingNanos;

    Examination(int slot, long start) {
        this.slot = slot;
        this.start = start;
    }

    int slot() {
        return slot;
    }

    /** This part grows with the arguments, since it looks at every row of an array of arrays and packs objects. */
    @Nullable Call find(Compilation compilation, @Nullable Object[] arguments) {
        long before = System.nanoTime();
        try {
            return compilation.find(arguments);
        } finally {
            findingNanos = System.nanoTime() - before;
        }
    }

    long findingNanos() {
        return findingNanos;
    }

    /** If the rest was long, it has waited for something, which the next will not. */
    long cost() {
        return findingNanos + Math.min(System.nanoTime() - start - findingNanos, Warmup.BRIEF_NANOS);
    }
}
