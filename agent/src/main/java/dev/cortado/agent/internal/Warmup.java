package dev.cortado.agent.internal;

import dev.cortado.internal.compile.Call;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** Decides when a method has earned its compilation, and how long a caller should wait for that. */
final class Warmup {
    /** No device could gain much on a shorter call. */
    static final long BRIEF_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    private static final long WORTH_COMPILING_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    /** A caller waits for one part in this of the time that a like call has just taken. */
    private static final long PATIENCE = 20;
    /** For all methods together, on the strength of a guess from {@link Sizes} alone. */
    private static final AtomicLong NANOS_TO_GAMBLE = new AtomicLong(TimeUnit.MILLISECONDS.toNanos(500));

    private final Sizes sizes;
    private final Compilation compilation;
    /** Takes a call that has been compiled, and how long it took on the CPU, or zero. */
    private final ObjLongConsumer<Call> onCompiled;

    private final AtomicLong nanosInLongCalls = new AtomicLong();
    private final AtomicBoolean isFirstCall = new AtomicBoolean(true);
    private volatile boolean hasReturned;
    private volatile int lastSlot = -1;
    private volatile long lastNanos;

    Warmup(Sizes sizes, Compilation compilation, ObjLongConsumer<Call> onCompiled) {
        this.sizes = sizes;
        this.compilation = compilation;
        this.onCompiled = onCompiled;
    }

    /** Before a call for which nothing is compiled. Returns whether it has waited for the compiler. */
    boolean before(int slot, @Nullable Object[] arguments) {
        long earned = slot == lastSlot && lastNanos >= WORTH_COMPILING_NANOS ? lastNanos / PATIENCE : 0;
        long gamble = Math.max(0, NANOS_TO_GAMBLE.get());
        if (gamble > earned && slot != lastSlot && sizes.mayBeLong(arguments)) {
            long start = System.nanoTime();
            compile(arguments, 0, gamble);
            NANOS_TO_GAMBLE.addAndGet(start - System.nanoTime());
            return true;
        }
        if (earned > 0) {
            compile(arguments, 0, earned);
        } else if (isFirstCall.getAndSet(false)) {
            // So that the compiler is done by the time that a long first call is.
            Background.after(WORTH_COMPILING_NANOS, () -> {
                if (!hasReturned) {
                    compile(arguments, 0, 0);
                }
            });
        }
        return earned > 0;
    }

    /** After such a call. */
    void after(int slot, @Nullable Object[] arguments, long nanos) {
        hasReturned = true;
        lastNanos = nanos;
        lastSlot = slot;
        if (nanos >= BRIEF_NANOS && nanosInLongCalls.addAndGet(nanos) >= WORTH_COMPILING_NANOS) {
            compile(arguments, nanos, 0);
        }
    }

    private void compile(@Nullable Object[] arguments, long cpuNanos, long patience) {
        compilation.start(arguments, call -> onCompiled.accept(call, cpuNanos)).await(patience);
    }
}
