package dev.cortado.internal.runtime.memory;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.memory.DeviceArray.Absent;
import dev.cortado.internal.runtime.memory.DeviceArray.OnDevice;
import dev.cortado.internal.runtime.memory.DeviceArray.OnHeap;
import dev.cortado.internal.runtime.memory.DeviceArray.Snapshot;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Task;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/** What can be done to an array apart from any stream. Each is a task, in order with the work that uses the array. */
public final class Transfers {
    private Transfers() {}

    /** Returns a hash of some bytes of a primitive array, a packed one or an OffHeap, for noticing changes. */
    public static long hash(Object host, long start, long bytes) {
        return Native.hash(host, start, bytes);
    }

    /** Copies the values to {@code into}, or to a new array. */
    public static Download download(DeviceArray array, @Nullable Object into) {
        Download download = new Download(array, into, false);
        download.uses(array.queue, false);
        scheduleIfOpen(array, download);
        return download;
    }

    /** Fills {@code into} with the values from {@code index} on. */
    public static Completion download(DeviceArray array, int index, HostRange into) {
        Task download = new RangeDownload(array, index, into);
        scheduleIfOpen(array, download);
        return download.completion;
    }

    /**
     * Gives the application a result. From then on the result is that heap array, and its buffer goes once earlier
     * readers are done with it. A result that a {@code GpuArray} has taken over is only copied.
     */
    static Download fetch(DeviceArray result, @Nullable EarlyAllocation target) {
        Download fetch = new Download(result, null, true);
        fetch.landIn(target);
        fetch.uses(result.queue, false);
        Task drop = Task.of(result.queue, true, () -> {
            Object fetched = result.resolve().fetched(null);
            if (fetched != null) {
                result.resolve().replace(new OnHeap(fetched));
            }
        });
        // No writer may come between the two.
        Task.enrolBoth(result.queue, fetch, drop);
        drop.start();
        fetch.start();
        return fetch;
    }

    /** Replaces the values with those that {@code from} has now. */
    public static void overwrite(DeviceArray handle, Object from) {
        new Writer(handle).write(0, HostRange.of(from, 0, Array.getLength(from)));
    }

    static void scheduleIfOpen(DeviceArray array, Task task) {
        synchronized (array.queue) {
            array.requireOpen();
            task.enrol();
        }
        task.start();
    }

    public static void close(DeviceArray handle) {
        Task drop = Task.of(handle.queue, true, () -> handle.resolve().replace(Absent.CLOSED));
        synchronized (handle.queue) {
            if (!handle.isOpen()) {
                return;
            }
            drop.enrol();
            handle.markClosed();
        }
        drop.start();
    }

    /** Moves the values to the heap, unseen by the application. Returns what ends once that has been tried. */
    public static Completion evict(DeviceArray array) {
        Task eviction = Task.of(array.queue, false, () -> evictHeld(array));
        eviction.schedule();
        return eviction.completion;
    }

    /** For a worker that has the array to itself. One that the heap has no room for stays on the device. */
    public static void evictHeld(DeviceArray array) {
        // What matters is whether the values can ever be read, and any skipped write may yet be delivered.
        array.awaitWriters(Long.MAX_VALUE);
        Write write = array.writeSeenAt(Long.MAX_VALUE);
        if (!(array.contents() instanceof OnDevice)) {
            return;
        }
        try {
            if (write != null) {
                array.replace(Absent.ZEROS);
            } else {
                Object snapshot = array.newHostArray();
                array.copyTo(snapshot);
                array.replace(new Snapshot(snapshot));
            }
        } catch (GpuException e) {
            if (e.getKind() != Kind.OUT_OF_MEMORY) {
                array.written(Write.poisoned(new Failure(e)));
                array.replace(Absent.ZEROS);
            }
        } catch (IllegalStateException discardedMeanwhile) {
            // It was the result of work that has failed.
        }
    }
}
