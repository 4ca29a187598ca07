package dev.cortado.internal.runtime.memory;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.memory.DeviceArray.Absent;
import dev.cortado.internal.runtime.memory.DeviceArray.Contents;
import dev.cortado.internal.runtime.memory.DeviceArray.OnDevice;
import dev.cortado.internal.runtime.memory.DeviceArray.OnHeap;
import dev.cortado.internal.runtime.memory.DeviceArray.Snapshot;
import dev.cortado.internal.runtime.schedule.Backlog;
import dev.cortado.internal.runtime.schedule.Backlog.Kept;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Hold;
import dev.cortado.internal.runtime.schedule.Task;
import java.util.List;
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

    /**
     * Gives the application a result. From then on the result is that heap array, and its buffer goes once earlier
     * readers are done with it. A result that a {@code GpuArray} has taken over is only copied.
     */
    static Download fetch(DeviceArray result) {
        Download fetch = new Download(result, null, true);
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
        Owner owner = handle.owner();
        Hold hold = owner == null || owner.watchdog().isStuck() ? null : Hold.tryAcquire(handle.queue);
        try {
            if (hold != null && handle.isOpen() && uploadInPlace(handle.resolve(), from)) {
                return;
            }
        } finally {
            if (hold != null) {
                hold.release();
            }
        }
        // Rather than wait for the work that uses the old values, let it keep the old buffer.
        if (owner == null || hold != null) {
            replace(handle, Primitive.copyOf(from), () -> {});
            return;
        }
        Backlog backlog = owner.watchdog().backlog;
        backlog.awaitRoom(List.of(new Kept(new Object(), handle.bytes())));
        Object snapshot = Primitive.copyOf(from);
        List<Kept> kept = List.of(new Kept(snapshot, handle.bytes()));
        Runnable removal = () -> backlog.remove(kept);
        Native.requireStack();
        backlog.add(kept);
        try {
            replace(handle, snapshot, removal);
        } catch (RuntimeException | Error notQueued) {
            removal.run();
            throw notQueued;
        }
    }

    private static void replace(DeviceArray handle, Object snapshot, Runnable then) {
        Contents contents = new Snapshot(snapshot);
        scheduleIfOpen(handle, Task.of(handle.queue, true, () -> {
            handle.resolve().replace(contents);
            handle.resolve().written(null);
            then.run();
        }));
    }

    private static void scheduleIfOpen(DeviceArray array, Task task) {
        synchronized (array.queue) {
            array.requireOpen();
            task.enrol();
        }
        task.start();
    }

    private static boolean uploadInPlace(DeviceArray array, Object from) {
        if (!(array.contents() instanceof OnDevice resident) || !resident.buffer().isIdle()) {
            return false;
        }
        try {
            resident.buffer().upload(from);
        } catch (GpuException e) {
            array.written(Write.poisoned(Failure.expected(e)));
            throw e;
        }
        array.written(null);
        return true;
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
