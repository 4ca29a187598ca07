package dev.cortado.internal;

import dev.cortado.GpuException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Where the application submitted work, which its failure shows whichever thread comes upon that. */
public final class Origin {
    private static final ThreadLocal<@Nullable Throwable> GIVEN = new ThreadLocal<>();

    private Origin() {}

    /** Returns the stack of the call that this thread is submitting for, which is usually its {@code own}. */
    public static Throwable or(Throwable own) {
        Throwable given = GIVEN.get();
        return given == null ? own : given;
    }

    /** Submits for a call that was made at {@code stack}. */
    public static void submitFor(Throwable stack, Runnable submit) {
        Throwable outer = GIVEN.get();
        GIVEN.set(stack);
        try {
            submit.run();
        } finally {
            GIVEN.set(outer);
        }
    }

    /** As {@link #show(GpuException, Throwable)}, for a failure met while submitting. */
    static GpuException show(GpuException failure) {
        Throwable stack = GIVEN.get();
        return stack == null ? failure : show(failure, stack);
    }

    /** Gives a failure that nobody has seen yet the application's part of {@code stack}, and returns it. */
    public static GpuException show(GpuException failure, Throwable stack) {
        failure.setStackTrace(fromCaller(stack.getStackTrace()));
        return failure;
    }

    private static StackTraceElement[] fromCaller(StackTraceElement[] trace) {
        for (int i = 0; i < trace.length; i++) {
            if (!trace[i].getClassName().startsWith("dev.cortado.internal.")) {
                return Arrays.copyOfRange(trace, i, trace.length);
            }
        }
        return trace;
    }
}
