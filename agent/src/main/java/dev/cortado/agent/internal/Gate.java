package dev.cortado.agent.internal;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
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

    private static final Class<?> ARRAY_AS_LIST = Arrays.asList(0, 0).getClass();
    private static final Class<?> IMMUTABLE_LIST = List.of(0, 0, 0).getClass();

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

    /** Adds the magnitude of a list or a string to a hash. */
    public static int mixSize(int hash, @Nullable Object sequence) {
        return mix(hash, sizeOf(sequence));
    }

    /** Returns 0 for all but strings and plain lists, since any other might take a lock or run the program's code. */
    public static int sizeOf(@Nullable Object sequence) {
        if (sequence == null) {
            return 0;
        }
        Class<?> type = sequence.getClass();
        if (type == ArrayList.class) {
            return ((ArrayList<?>) sequence).size();
        }
        if (type == ARRAY_AS_LIST || type == IMMUTABLE_LIST) {
            return ((List<?>) sequence).size();
        }
        return sequence instanceof String text ? text.length() : 0;
    }

    /** Returns the call's slot, or -1 if it is to stay on the CPU without more ado. */
    public static int slot(int hash) {
        int slot = (hash * GOLDEN_RATIO) >>> (Integer.SIZE - SLOT_BITS);
        return QUIET[slot] ? -1 : slot;
    }

    /** Returns the result as the one element of an array if the call is done, and otherwise what to pass to leave. */
    public static @Nullable Object enter(int slot, Class<?> owner, String method, @Nullable Object[] arguments) {
        Function<Object[], @Nullable Object> agent = dispatcher;
        Object outcome;
        try {
            outcome = agent == null ? null : agent.apply(new Object[] {slot, owner, method, arguments});
        } catch (VirtualMachineError | LinkageError | RuntimeException ours) {
            // Nothing has been written, and the method itself may need less stack or heap than the agent.
            return null;
        }
        // The call's writes could be made only in part, so it must not run again.
        if (outcome instanceof Error failure) {
            throw failure;
        }
        if (outcome instanceof RuntimeException failure) {
            throw failure;
        }
        return outcome;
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
