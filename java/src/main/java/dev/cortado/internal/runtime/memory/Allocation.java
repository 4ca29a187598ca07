package dev.cortado.internal.runtime.memory;

import dev.cortado.GpuException;
import dev.cortado.internal.Flight;
import dev.cortado.internal.compile.PackedArray;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.schedule.Cleanup;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/** A device buffer. It is freed by hand, or once its array is unreachable, and keeps its context open until then. */
public final class Allocation {
    public final long handle;
    public final long bytes;

    final Context context;

    private final boolean isResult;
    private final WeakReference<DeviceArray> array;
    private final Cleaner.Cleanable cleanable;

    /** If this throws, the buffer is still the caller's. */
    Allocation(Context context, long handle, long bytes, DeviceArray owner, boolean isResult) {
        this.context = context;
        this.handle = handle;
        this.bytes = bytes;
        this.isResult = isResult;
        array = new WeakReference<>(owner);
        cleanable = Cleanup.watch(owner, this::release);
        context.retain();
        if (isResult) {
            context.countResult(bytes, 1);
        }
        try {
            context.allocations.add(this);
        } catch (OutOfMemoryError e) {
            // The set only helps to free buffers sooner.
        }
    }

    /** Returns null once the array is unreachable. */
    public @Nullable DeviceArray array() {
        return array.get();
    }

    public void free() {
        cleanable.clean();
    }

    /** Returns whether no work in flight uses the buffer. */
    public boolean isIdle() {
        try {
            return Native.bufferIsIdle(handle);
        } catch (GpuException | IllegalStateException lostOrFreed) {
            return false;
        }
    }

    /** Here and below, the host's end is a primitive array, a {@link PackedArray} or an OffHeap. These all wait. */
    void upload(Object from) {
        upload(0, from, 0, PackedArray.bytesOf(from));
    }

    /** Copies {@code size} bytes from {@code start} in the host's end to {@code offset} here. */
    void upload(long offset, Object from, long start, long size) {
        copy(offset, from, start, size, true);
    }

    void download(Object into) {
        download(0, into, 0, PackedArray.bytesOf(into));
    }

    void download(long offset, Object into, long start, long size) {
        copy(offset, into, start, size, false);
    }

    private void copy(long offset, Object host, long start, long size, boolean toDevice) {
        Flight.transfer(toDevice, size, () -> {
            Native.bufferCopy(context.handle, handle, offset, host, start, size, toDevice);
            return true;
        });
    }

    /** Returns false if the download cannot be done quickly. */
    boolean tryDownload(long offset, Object into, long start, long size) {
        return Flight.transfer(
                false, size, () -> Native.bufferTryDownload(context.handle, handle, offset, into, start, size));
    }

    private void release() {
        Native.bufferFree(handle);
        context.allocations.remove(this);
        if (isResult) {
            context.countResult(-bytes, -1);
        }
        context.release();
    }
}
