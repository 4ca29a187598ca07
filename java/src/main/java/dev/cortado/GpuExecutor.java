package dev.cortado;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.compile.MathMode;
import dev.cortado.internal.runtime.Devices;
import dev.cortado.internal.runtime.Engine;
import dev.cortado.internal.runtime.Residency;
import dev.cortado.internal.runtime.Route;
import java.lang.ref.Reference;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs ordinary Java on one device.
 *
 * <pre>{@code
 * try (GpuExecutor gpu = GpuExecutor.open()) {
 *     int[] sum = gpu.submit(() -> add(a, b)).get();
 * }
 * }</pre>
 *
 * <p>Any number of threads may submit. Work submitted here runs in order on the executor's own stream; for overlap, use
 * {@link #newStream()}. Opening never fails for want of a device: every submission then fails as {@code NO_DEVICE}.
 */
public final class GpuExecutor implements AutoCloseable {
    private final Engine engine;
    private final GpuStream stream;
    private final MathMode math;

    private GpuExecutor(Engine engine, MathMode math) {
        this.engine = engine;
        this.math = math;
        stream = new GpuStream(this, engine.defaultRoute());
    }

    /** Opens the first GPU, or what {@code -Dcortado.device} names: {@code simulator} or {@code none}. */
    public static GpuExecutor open() {
        return builder().open();
    }

    /**
     * Opens the GPU at this position in {@link GpuDevice#list()}. {@code open(0)} is the same as {@link #open()}.
     *
     * @throws IllegalArgumentException if {@code ordinal} is negative
     */
    public static GpuExecutor open(int ordinal) {
        if (ordinal < 0) {
            throw new IllegalArgumentException("the ordinal is negative: " + ordinal);
        }
        return open(Devices.resolve(ordinal), Engine.Options.DEFAULT);
    }

    /** Opens {@code device}. */
    public static GpuExecutor open(GpuDevice device) {
        return builder().device(device).open();
    }

    /** Returns a builder with the settings of {@link #open()}. */
    public static Builder builder() {
        return new Builder();
    }

    private static GpuExecutor open(int ordinal, Engine.Options options) {
        GpuExecutor executor = new GpuExecutor(Devices.open(ordinal, options), options.math());
        executor.engine.closeAfter(executor);
        return executor;
    }

    /**
     * Runs {@code work} on the device, and returns without waiting for a kernel or a large copy.
     *
     * <p>Scalars and fields are read now. The elements of heap arrays that the work uses belong to it until its future
     * is done, and it changes only those that it writes. This waits while too much work is queued.
     *
     * @throws GpuException of kind {@code REJECTED} if the work cannot run on a device with the JVM's result, or if the
     *     wait times out or is interrupted
     * @throws IllegalStateException if the executor is closed, or a {@link GpuArray} is closed or on another device
     */
    public <T> GpuFuture<T> submit(GpuSupplier<T> work) {
        return stream.submit(work);
    }

    /**
     * As {@link #submit}, for a method found by reflection. A {@link GpuArray} may stand for an array.
     *
     * @throws IllegalArgumentException if the method is not static
     * @throws GpuException {@code REJECTED} for {@code TYPE_MISMATCH} if the arguments do not fit it
     */
    public <T> GpuFuture<T> submitWithArgs(Method staticMethod, @Nullable Object... args) {
        return stream.submitWithArgs(staticMethod, args);
    }

    /** As {@link #submit}, for work without a result. */
    public GpuFuture<Void> launch(GpuRunnable work) {
        return stream.launch(work);
    }

    /** As {@code launch(() -> grid.run(body))}. The code is compiled for the grid's size of block. */
    public GpuFuture<Void> launch(Grid grid, GridBody body) {
        return stream.launch(grid, body);
    }

    /**
     * Compiles {@code work} and reports what submitting it now would do: which loops run in parallel or why not, each
     * kernel with its launches and threads, each wait, the bytes moved, what would stop a capture, and any refusal. It
     * needs no device, launches no kernel, and changes nothing but by running the static initialisers of the classes
     * that the work uses.
     */
    public KernelReport explain(GpuSupplier<?> work) {
        return KernelReport.of(requireNonNull(work, "work"), math, engine.contextHandle());
    }

    /** As {@link #explain(GpuSupplier)}, for work without a result. */
    public KernelReport explain(GpuRunnable work) {
        return KernelReport.of(requireNonNull(work, "work"), math, engine.contextHandle());
    }

    /**
     * Puts on the device every primitive array, array of arrays, long array or list of objects, buffer and memory
     * segment that the roots reach through instance fields, until the result is closed. Work that uses them then moves
     * none of them, with no change to its code. Other fields are still read at each submission.
     *
     * <p>This waits for the earlier work on the executor's own stream, and for the upload. With no device it keeps
     * nothing.
     *
     * @throws GpuException of kind {@code OUT_OF_MEMORY} if the data does not fit, and then nothing is kept
     * @throws IllegalStateException if the executor is closed, or the arena of a segment is
     */
    public GpuResidency keep(Object root, Object... more) {
        List<Object> roots = new ArrayList<>(List.of(requireNonNull(root, "root")));
        // Java passes a lone double[][] or Body[] as the array of further arguments, and that array is what is meant.
        roots.addAll(more.getClass() == Object[].class ? List.of(more) : List.of((Object) more));
        Residency residency = Residency.keep(engine, roots);
        GpuResidency kept = new GpuResidency(this, residency);
        residency.closeAfter(kept);
        return kept;
    }

    /**
     * Returns zeroed host memory, in the platform's byte order, that {@link #upload} and {@link #download} move at the
     * link's full speed. It takes 0.4 ms a MiB to get, so reuse it. It is freed when it is unreachable.
     *
     * @throws GpuException of kind {@code OUT_OF_MEMORY} if the system will not lock that much
     * @throws IllegalArgumentException if {@code bytes} is negative
     * @throws IllegalStateException if the executor is closed
     */
    public ByteBuffer allocatePageLocked(int bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("the size is negative: " + bytes);
        }
        try {
            return engine.allocatePageLocked(bytes);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /**
     * Fills all of {@code to} with the bytes at {@code from}'s position, which does not move. Those bytes belong to the
     * copy until its future is done. A {@code boolean} is a byte, 0 or 1.
     *
     * @param from a buffer from {@link #allocatePageLocked}, or a slice of one
     * @throws IllegalArgumentException if the buffer is not page-locked, or has too few bytes remaining
     * @throws IllegalStateException if the executor is closed, or the array is closed or on another device
     */
    public GpuFuture<Void> upload(ByteBuffer from, GpuArray<?> to) {
        return stream.upload(from, to);
    }

    /** The reverse of {@link #upload}, under the same rules. The buffer must not be read-only. */
    public GpuFuture<Void> download(GpuArray<?> from, ByteBuffer to) {
        return stream.download(from, to);
    }

    /**
     * Returns a stream whose work may overlap that of all others. Closing the executor closes it.
     *
     * @throws GpuException if the device is lost
     * @throws IllegalStateException if the executor is closed
     */
    public GpuStream newStream() {
        Route route = engine.newRoute();
        GpuStream created = new GpuStream(this, route);
        route.closeAfter(created);
        return created;
    }

    /** Returns whether the executor is open, and has a device that is not known to be stuck or lost. */
    public boolean isAvailable() {
        return engine.isAvailable();
    }

    /** Returns the totals so far, also after closing. */
    public GpuStats stats() {
        return new GpuStats(engine.stats());
    }

    /**
     * Waits for submitted work, cancels the stages that were still waiting for a host stage, and gives back the
     * device's memory. Results and arrays that are still reachable move to the host, and residencies are closed. If no
     * work completes for as long as the timeout, the rest fails as {@code TIMEOUT} and this returns. May be called
     * twice.
     */
    @Override
    public void close() {
        try {
            engine.close();
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    Engine engine() {
        return engine;
    }

    /** Settings for an executor. A builder is not thread-safe, and can open any number of executors. */
    public static final class Builder {
        private @Nullable GpuDevice device;
        private long timeoutNanos = Engine.Options.DEFAULT.timeoutNanos();
        private long memoryLimit = Engine.Options.DEFAULT.memoryLimit();
        private boolean fallbackToJvm = Engine.Options.DEFAULT.fallbackToJvm();
        private boolean profiling = Engine.Options.DEFAULT.profiling();
        private boolean reassociate;
        private boolean fastMath;

        private Builder() {}

        /** Chooses the device. */
        public Builder device(GpuDevice device) {
            this.device = requireNonNull(device, "device");
            return this;
        }

        /**
         * Sets how long a wait may last; 60 seconds unless set. The device is taken to be stuck if it completes nothing
         * in that time.
         *
         * @throws IllegalArgumentException if {@code timeout} is not positive
         */
        public Builder timeout(Duration timeout) {
            if (timeout.isNegative() || timeout.isZero()) {
                throw new IllegalArgumentException("the timeout is not positive: " + timeout);
            }
            timeoutNanos = TimeUnit.NANOSECONDS.convert(timeout);
            return this;
        }

        /**
         * Limits the device memory that the executor's arrays and scratch may take up; all of it unless set.
         *
         * @throws IllegalArgumentException if {@code bytes} is not positive
         */
        public Builder memoryLimit(long bytes) {
            if (bytes <= 0) {
                throw new IllegalArgumentException("the memory limit is not positive: " + bytes);
            }
            memoryLimit = bytes;
            return this;
        }

        /**
         * Runs work that has no device, or is refused, on the JVM instead of failing it; off unless set. That is logged
         * once for each cause, and counted in {@link GpuStats#jvmFallbacks()}. Such work runs on the submitting thread.
         */
        public Builder fallbackToJvm(boolean enabled) {
            fallbackToJvm = enabled;
            return this;
        }

        /**
         * Times every kernel, library call and copy, for {@link GpuFuture#profile()} and Flight Recorder; off unless
         * set. That costs two events a step, and a replay then waits for the one before.
         */
        public Builder profiling(boolean enabled) {
            profiling = enabled;
            return this;
        }

        /**
         * Compiles all of the executor's work as if it had {@link GpuKernel#reassociate()}, lambdas and other people's
         * code included; off unless set. Floating-point sums and products may then differ from the JVM's.
         */
        public Builder reassociate(boolean enabled) {
            reassociate = enabled;
            return this;
        }

        /**
         * Compiles all of the executor's work as if it had {@link GpuKernel#fastMath()}, which includes {@link
         * #reassociate}; off unless set. Floating-point results may then differ from the JVM's.
         */
        public Builder fastMath(boolean enabled) {
            fastMath = enabled;
            return this;
        }

        /** Opens an executor with these settings. */
        public GpuExecutor open() {
            int ordinal = device == null ? Devices.resolve(0) : device.ordinal();
            MathMode math = fastMath ? MathMode.FAST : reassociate ? MathMode.REASSOCIATE : MathMode.EXACT;
            return GpuExecutor.open(
                    ordinal, new Engine.Options(timeoutNanos, memoryLimit, fallbackToJvm, profiling, math));
        }
    }
}
