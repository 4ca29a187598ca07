package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.internal.Flight;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/** A device buffer. It is freed by hand, or once its array is unreachable, and keeps its context open until then. */
final class Allocation {
    final DeviceEngine engine;
    final long handle;
    final long bytes;

    private final WeakReference<DeviceArray> array;
    private final Cleaner.Cleanable cleanable;

    Allocation(DeviceEngine engine, long handle, long bytes, DeviceArray owner) {
        this.engine = engine;
        this.handle = handle;
        this.bytes = bytes;
        array = new WeakReference<>(owner);
        engine.retain();
        cleanable = Cleanup.watch(owner, this::release);
        engine.allocations.add(this);
    }

    /** Returns null once the array is unreachable. */
    @Nullable DeviceArray array() {
        return array.get();
    }

    /** Waits. */
    void upload(Object from) {
        Flight.transfer(true, bytes, () -> {
            Native.bufferUpload(engine.context, handle, from);
            return true;
        });
    }

    /** Returns false if that would wait and may not. */
    boolean download(Object into, boolean mayWait) {
        return Flight.transfer(false, bytes, () -> {
            if (!mayWait) {
                return Native.bufferTryDownload(engine.context, handle, into);
            }
            Native.bufferDownload(engine.context, handle, into);
            return true;
        });
    }

    void free() {
        cleanable.clean();
    }

    /** Returns whether no work in flight uses the buffer. */
    boolean isIdle() {
        try {
            return Native.bufferIsIdle(handle);
        } catch (GpuException | IllegalStateException lostOrFreed) {
            return false;
        }
    }

    private void release() {
        Native.bufferFree(handle);
        engine.allocations.remove(this);
        engine.release();
    }
}
