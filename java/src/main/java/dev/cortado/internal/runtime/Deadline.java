package dev.cortado.internal.runtime;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** How long one call of the application's may wait, and what it means when the time runs out. */
final class Deadline {
    private final long start = System.nanoTime();
    private final long nanos;

    /** Set when running out of time means that this engine's device is stuck. */
    private final @Nullable DeviceEngine engine;

    private Deadline(long nanos, @Nullable DeviceEngine engine) {
        this.nanos = nanos;
        this.engine = engine;
    }

    /** A wait that the caller has limited. */
    static Deadline after(long nanos) {
        return new Deadline(Math.max(0, nanos), null);
    }

    /** A wait for the device, under its executor's timeout. */
    static Deadline of(@Nullable DeviceEngine engine) {
        return new Deadline(timeoutNanos(engine), engine);
    }

    /** As long as {@link #of}, for a wait that includes user code and so says nothing about the device. */
    static Deadline onHost(@Nullable DeviceEngine engine) {
        return after(timeoutNanos(engine));
    }

    private static long timeoutNanos(@Nullable DeviceEngine engine) {
        return (engine == null ? Options.DEFAULT : engine.options).timeoutNanos();
    }

    /** Waits for work to end, in any way. */
    void await(Completion completion) {
        if (completion.isDone()) {
            return;
        }
        if (engine != null && engine.isStuck() && !completion.poll()) {
            throw DeviceEngine.stillStuck();
        }
        try {
            if (completion.await(nanos - (System.nanoTime() - start))) {
                return;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Failures.of(Kind.CANCELLED, "interrupted while waiting; the awaited work goes on", null, null, e);
        }
        if (engine != null) {
            engine.noteStuck(completion);
        }
        throw Failures.of(Kind.TIMEOUT, "the work is not done after " + TimeUnit.NANOSECONDS.toMillis(nanos) + " ms");
    }

    /** Waits for work to succeed, or throws its failure. */
    void require(Completion completion) {
        await(completion);
        completion.throwIfFailed();
    }
}
