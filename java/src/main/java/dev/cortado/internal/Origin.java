package dev.cortado.internal;

import dev.cortado.GpuException;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Where the application submitted work, which its failure shows whichever thread comes upon that. */
public final class Origin {
    private static final ThreadLocal<@Nullable Throwable> GIVEN = new ThreadLocal<>();

    private Origin() {}

    /**
     * Takes the stacks of one piece of work's submissions. That costs half as much as a launch, so a thread that
     * submits it in a tight loop has only a sample taken. Races between threads only cause more stacks to be taken.
     */
    public static final class Sampler {
        private static final int PERIOD = 64;
        private static final long LONGEST_GAP_NANOS = 100_000;

        private long lastNanos;
        private int streak;

        /** Weak, since a stack keeps the classes on it alive. */
        private @Nullable WeakReference<Sample> last;

        /** The stack of {@code thread}, which has made it. */
        private static final class Sample extends Throwable {
            private static final long serialVersionUID = 1L;

            final transient Thread thread = Thread.currentThread();
        }

        /** As {@link Origin#or}, of this thread's stack. */
        public Throwable take() {
            long now = System.nanoTime();
            WeakReference<Sample> reference = last;
            Sample sample = reference == null ? null : reference.get();
            boolean isInLoop = sample != null && sample.thread == Thread.currentThread();
            streak = isInLoop && now - lastNanos < LONGEST_GAP_NANOS ? streak + 1 : 0;
            lastNanos = now;
            if (sample == null || streak < PERIOD || streak % PERIOD == 0) {
                sample = new Sample();
                last = new WeakReference<>(sample);
            }
            return or(sample);
        }
    }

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
