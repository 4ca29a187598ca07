package dev.cortado.internal.runtime.stream;

import dev.cortado.GpuException;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.memory.Owner;
import dev.cortado.internal.runtime.schedule.AccessQueue;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Poller;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A stream on a device. Its tasks are issued one at a time, in the order of its queue, and are then in flight. They are
 * retired in the same order, by whichever thread next asks the device: a waiting one, a worker or the poller.
 */
public final class Stream implements Completion.Timeline {
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    public final Device device;
    public final long handle;
    public final Completion released = new Completion();
    public final FieldWrites.Pending fieldWrites = new FieldWrites.Pending();

    final Owner owner;
    final AccessQueue queue = new AccessQueue();
    final WriteBacks writeBacks = new WriteBacks(this);

    private final Failure.Unretrieved failures = new Failure.Unretrieved();
    private final Map<Long, Completion> graphs = new ConcurrentHashMap<>();
    private final BooleanSupplier poller = this::pollIfBusy;

    /** Set under the queue's monitor. */
    private volatile boolean isClosed;

    private volatile boolean isReleasing;

    /** Those that have not been retired, in order: first the ones in flight, and then the ones still to be issued. */
    final Queue<StreamTask> tasks = new ConcurrentLinkedQueue<>();

    private final ReentrantLock retiring = new ReentrantLock();
    private volatile long lastIssued;
    private final AtomicLong lastComplete = new AtomicLong();

    /** What the poller found last time. No other thread uses it. */
    private long lastPolled;

    public Stream(Device device, Owner owner) {
        this.owner = owner;
        this.device = device;
        handle = Native.newStream(device.context.handle);
        device.context.retain();
        device.streams.add(this);
        Poller.watch(poller);
    }

    public int ordinal() {
        return device.context.ordinal;
    }

    public Failure.Unretrieved failures() {
        return isReleasing ? device.failures : failures;
    }

    public boolean isClosed() {
        return isClosed;
    }

    public void requireOpen() {
        device.requireOpen();
        if (isClosed) {
            throw new IllegalStateException("the stream is closed");
        }
    }

    /** Takes no more work, and releases the stream once its work is done. */
    public void beginClosing() {
        Action release = Action.of(Daemons.WORKERS, this::release);
        Barrier last = Barrier.last(this, release);
        synchronized (queue) {
            if (isClosed) {
                return;
            }
            last.enrol();
            isClosed = true;
        }
        last.start();
        Poller.hurry();
    }

    /** Waits for as long as this stream's work goes on completing. Returns whether {@code work} ended. */
    public boolean awaitWhileMoving(Completion work) {
        return device.watchdog.awaitWhileMoving(work, lastComplete::get);
    }

    /** Fails the work that is not done. What is on the device is released if the device ever gets through it. */
    void abandon(Failure failure) {
        tasks.forEach(task -> task.completion.end(failure));
        failures.flush();
    }

    /** Returns the handle of a graph that is freed with the stream, unless {@link #freeGraph} comes first. */
    public long newGraph(Completion freed) {
        synchronized (queue) {
            requireOpen();
            long graph = Native.newGraph(handle);
            graphs.put(graph, freed);
            return graph;
        }
    }

    /** Waits. */
    public void freeGraph(long graph) {
        Completion freed = graphs.remove(graph);
        if (freed != null) {
            Native.graphClose(graph);
            freed.end(null);
        }
    }

    /** For the task being issued. Returns a ticket that covers it and all before it, even if it queued nothing. */
    long noteIssued(long ticket) {
        if (ticket > lastIssued) {
            lastIssued = ticket;
        }
        return lastIssued;
    }

    /** For a worker: waits for the work that is in flight now, and retires it. */
    void awaitIssued() {
        StreamTask last = null;
        for (StreamTask task : tasks) {
            last = task.isIssued() ? task : last;
        }
        if (last != null) {
            awaitRetirement(last.ticket(), last::isRetired);
        }
    }

    /** For a worker: retires work until that of {@code ticket} is, or the executor's timeout has passed. */
    void awaitRetirement(long ticket, BooleanSupplier isRetired) {
        long start = System.nanoTime();
        while (!isRetired.getAsBoolean() && System.nanoTime() - start < device.watchdog.timeoutNanos) {
            if (advance(ticket, SLICE_NANOS) && !isRetired.getAsBoolean()) {
                // Another thread is retiring work, which is brief unless that is a worker with arrays to write back.
                retiring.lock();
                try {
                    advance(ticket, 0);
                } finally {
                    retiring.unlock();
                }
            }
        }
    }

    @Override
    public boolean advance(long ticket, long nanos) {
        Native.requireStack();
        try {
            retire(Native.streamWait(handle, ticket, nanos), null);
        } catch (GpuException e) {
            retire(lastIssued, device.failure(e, failures));
        } catch (IllegalStateException releasedMeanwhile) {
            return true;
        }
        return ticket <= lastComplete.get();
    }

    /** Returns whether any work is on the device or being issued, and not only waiting for an array. */
    boolean isBusy() {
        StreamTask first = tasks.peek();
        return first != null && first.hasAccess();
    }

    private boolean hasWorkInFlight() {
        StreamTask first = tasks.peek();
        return first != null && first.isIssued();
    }

    /** Asks the device how far it has got. */
    void poll() {
        Native.requireStack();
        try {
            retire(Native.streamPoll(handle), null);
        } catch (GpuException e) {
            if (hasWorkInFlight()) {
                retire(lastIssued, device.failure(e, failures));
            }
        } catch (IllegalStateException releasedMeanwhile) {
            // It has no work left.
        }
    }

    /** Asking the driver contends with launches for its lock, so it is asked only if nobody else has lately. */
    private boolean pollIfBusy() {
        if (!hasWorkInFlight()) {
            return false;
        }
        advance(0, 0);
        if (lastComplete.get() == lastPolled) {
            poll();
        }
        lastPolled = lastComplete.get();
        return true;
    }

    /** {@code failure} is that of the whole stream, whose work then never completes. */
    private void retire(long complete, @Nullable Failure failure) {
        if (complete > lastComplete.get() && complete > lastComplete.getAndAccumulate(complete, Math::max)) {
            device.watchdog.noteProgress();
        }
        if (!retiring.tryLock()) {
            return;
        }
        try {
            for (StreamTask task; (task = tasks.peek()) != null; tasks.remove()) {
                if (!task.isIssued() || task.ticket() > complete || !task.retire(failure)) {
                    return;
                }
            }
        } finally {
            retiring.unlock();
        }
    }

    /** Safe to repeat. */
    private void release() {
        Poller.forget(poller);
        graphs.keySet().forEach(this::freeGraph);
        isReleasing = true;
        failures.flush();
        if (device.streams.remove(this)) {
            try {
                Native.streamClose(handle);
            } finally {
                device.context.release();
                released.end(null);
            }
        }
    }
}
