package dev.cortado.internal.runtime;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuFuture;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Log;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.runtime.fallback.Captures;
import dev.cortado.internal.runtime.fallback.Fallback;
import dev.cortado.internal.runtime.fallback.JvmRun;
import dev.cortado.internal.runtime.fallback.Source;
import dev.cortado.internal.runtime.future.AbstractFuture;
import dev.cortado.internal.runtime.future.ArrayHandle;
import dev.cortado.internal.runtime.future.ValueFuture;
import dev.cortado.internal.runtime.jni.Protocol;
import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.Transfers;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Watchdog;
import dev.cortado.internal.runtime.stream.PageLockedCopy;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** An executor without a device, and every stream of it. */
final class AbsentEngine implements Engine, Route {
    private final Throwable missing;
    private final Watchdog watchdog;
    private final Fallback fallback;
    private final Failure.Unretrieved failures = new Failure.Unretrieved();
    private final AtomicBoolean warned = new AtomicBoolean();

    AbsentEngine(Throwable missing, Options options) {
        this.missing = missing;
        watchdog = new Watchdog(options.timeoutNanos(), () -> false);
        fallback = new Fallback(options.fallbackToJvm());
    }

    @Override
    public <T> GpuFuture<T> submit(Source source) {
        if (fallback.isEnabled()) {
            return ValueFuture.of(this, fallback.run(source, noDevice(), this));
        }
        return failed(
                ArrayHandle.anyExists() ? Captures.writtenBy(source::compileInAnyMode, source.roots()) : List.of());
    }

    @Override
    public <T> GpuFuture<T> submitStage(Source stage) {
        return submit(stage);
    }

    @Override
    public GpuFuture<Void> copy(ByteBuffer host, GpuArray<?> array, boolean toDevice) {
        ByteBuffer view = PageLockedCopy.view(host, array, toDevice);
        DeviceArray state = ArrayHandle.stateOf(array);
        if (!fallback.isEnabled()) {
            return failed(toDevice ? List.of(state) : List.of());
        }
        JvmRun.releaseArrays();
        state.usedOnJvm(this);
        if (toDevice) {
            Object contents = state.elements().newArray(state.length());
            Primitive.read(view, contents);
            Transfers.overwrite(state, contents);
        } else {
            Primitive.write(array.toHost().get(), view);
        }
        return ValueFuture.of(this, (Object) null);
    }

    @Override
    public Route defaultRoute() {
        return this;
    }

    @Override
    public Route newRoute() {
        return this;
    }

    @Override
    public ByteBuffer allocatePageLocked(int bytes) {
        return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
    }

    @Override
    public boolean isAvailable() {
        return false;
    }

    @Override
    public long[] stats() {
        long[] stats = new long[Protocol.STAT_COUNT];
        stats[Protocol.STAT_JVM_FALLBACKS] = fallback.count();
        return stats;
    }

    /** Nothing is ever outstanding. */
    @Override
    public void synchronize() {}

    @Override
    public void waitFor(GpuFuture<?> future) {
        if (fallback.isEnabled() && future instanceof AbstractFuture<?> ours) {
            ours.waiter().await(ours.completion);
        }
    }

    @Override
    public long handle() {
        throw noDevice();
    }

    @Override
    public void close() {
        failures.flush();
    }

    @Override
    public void closeStream() {
        failures.flush();
    }

    // There is nothing to release, and closing stops no work.

    @Override
    public void closeAfter(Object user) {}

    @Override
    public void closeStreamAfter(Object user) {}

    @Override
    public void cancelOnClose(Completion submitted) {}

    @Override
    public Watchdog watchdog() {
        return watchdog;
    }

    @Override
    public Failure.Unretrieved failures() {
        return failures;
    }

    @Override
    public boolean isProfiling() {
        return false;
    }

    /** All work fails for one reason, which is logged once. */
    private <T> GpuFuture<T> failed(Collection<DeviceArray> written) {
        if (!warned.getAndSet(true)) {
            Log.LOGGER.log(Level.WARNING, "no device, so submitted work does not run: " + missing.getMessage());
        }
        Failure failure = new Failure(noDevice());
        Transfers.skip(written, failure);
        return ValueFuture.failed(this, failure);
    }

    private GpuException noDevice() {
        return Failures.of(Kind.NO_DEVICE, "no CUDA device available", null, null, missing);
    }
}
