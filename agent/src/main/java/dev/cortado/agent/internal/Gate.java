package dev.cortado.agent.internal;

import java.lang.reflect.Array;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * All that instrumented code calls. It is loaded under the name {@link Prologue#GATE} by the boot loader, so it may use
 * nothing outside java.base.
 */
public final class Gate {
    private static final int SLOT_BITS = 16;
    private static final int GOLDEN_RATIO = 0x9E3779B9;

    /** By a hash of a method and the magnitudes of its arguments: whether such a call has lately stayed on the CPU. */
    private static final boolean[] QUIET = new boolean[1 << SLOT_BITS];

    private static volatile @Nullable Function<Object[], @Nullable Object> dispatcher;

    private Gate() {}

    /** Only the first call counts. */
    public static synchronized void connect(Function<Object[], @Nullable Object> agent) {
        if (dispatcher == null) {
            dispatcher = agent;
        }
    }

    /** Returns the table itself, which {@link Quiet} keeps. */
    public static boolean[] quietSlots() {
        return QUIET;
    }

    /** Adds a number's magnitude to a hash. */
    public static int mix(int hash, long number) {
        return hash * 67 + Long.numberOfLeadingZeros(number);
    }

    /** Adds an array's magnitude to a hash. */
    public static int mix(int hash, @Nullable Object array) {
        return mix(hash, array == null ? 0L : Array.getLength(array));
    }

    /** Returns the call's slot, or -1 if it is to stay on the CPU without more ado. */
    public static int slot(int hash) {
        int slot = (hash * GOLDEN_RATIO) >>> (Integer.SIZE - SLOT_BITS);
        return QUIET[slot] ? -1 : slot;
    }

    /** Returns the result as the one element of an array if the call is done, and otherwise what to pass to leave. */
    public static @Nullable Object enter(int slot, Class<?> owner, String method, @Nullable Object[] arguments) {
        Function<Object[], @Nullable Object> agent = dispatcher;
        try {
            return agent == null ? null : agent.apply(new Object[] {slot, owner, method, arguments});
        } catch (VirtualMachineError | LinkageError | RuntimeException ours) {
            // Nothing has been written, and the method itself may need less stack or heap than the agent.
            return null;
        }
    }

    /** Called as the original code returns. */
    public static void leave(@Nullable Object stopwatch) {
        if (stopwatch != null) {
            stop((Runnable) stopwatch);
        }
    }

    private static void stop(Runnable stopwatch) {
        try {
            stopwatch.run();
        } catch (VirtualMachineError | LinkageError | RuntimeException ours) {
            // One timing is lost, and the method's result is not.
        }
    }
}
