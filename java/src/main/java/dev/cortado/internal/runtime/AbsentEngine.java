package dev.cortado.internal.runtime;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuFuture;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Log;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicBoolean;

/** An executor without a device, and every stream of it. It makes no native call. */
final class AbsentEngine implements Engine, Route {
    private final Throwable missing;
    private final Fallback fallback;
    private final AtomicBoolean warned = new AtomicBoolean();

    AbsentEngine(Throwable missing, Options options) {
        this.missing = missing;
        fallback = new Fallback(options);
    }

    @Override
    public <T> GpuFuture<T> submit(Source source) {
        return fallback.isEnabled() ? fallback.run(source, noDevice(), this) : failed();
    }

    @Override
    public Replayer capture(Source source) {
        return new Resubmitter(this, source);
    }

    @Override
    public GpuFuture<Void> copy(ByteBuffer host, GpuArray<?> array, boolean toDevice) {
        ByteBuffer view = PageLocked.view(host, array, toDevice);
        DeviceArray state = ArrayHandle.stateOf(array);
        if (!fallback.isEnabled()) {
            return failed();
        }
        JvmRun.stepAside();
        state.lentOn(this);
        if (toDevice) {
            Object contents = state.elements().newArray(state.length());
            PrimitiveArrays.read(view, contents);
            ArrayTasks.overwrite(state, contents);
        } else {
            PrimitiveArrays.write(ArrayTasks.download(state, null).get(), view);
        }
        return ValueFuture.of(this, null);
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
    public Counters counters() {
        return new Counters(0, 0, 0, 0, 0, 0, 0, fallback.count());
    }

    /** Nothing is ever outstanding. */
    @Override
    public void synchronize() {}

    @Override
    public void waitFor(GpuFuture<?> future) {
        if (fallback.isEnabled() && future instanceof AbstractFuture<?> ours) {
            ours.deadline().await(ours.completion);
        }
    }

    @Override
    public long handle() {
        throw noDevice();
    }

    @Override
    public boolean close() {
        return false;
    }

    /** There is nothing to release. */
    @Override
    public void close(boolean wait) {}

    /** A program that only launches, and then reads its arrays, looks at no future that would tell it. */
    private <T> GpuFuture<T> failed() {
        if (!warned.getAndSet(true)) {
            Log.LOGGER.log(Level.WARNING, "no device, so submitted work does not run: " + missing.getMessage());
        }
        return ValueFuture.failed(this, noDevice());
    }

    private GpuException noDevice() {
        return Failures.of(Kind.NO_DEVICE, "no CUDA device available", null, null, missing);
    }
}
