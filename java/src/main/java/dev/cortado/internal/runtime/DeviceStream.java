package dev.cortado.internal.runtime;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuFuture;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Refusal;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;

/** A stream on a device, and the work on it that is not yet settled, in the order submitted. */
final class DeviceStream implements Route {
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    final DeviceEngine engine;
    final long handle;
    final Completion released = new Completion();
    final Set<GraphHandle> graphs = ConcurrentHashMap.newKeySet();
    final WriteBacks writeBacks = new WriteBacks(this);

    private final Turns turns = new Turns();
    private final Queue<StreamWork> unsettled = new ConcurrentLinkedQueue<>();

    /** Held while settling, so that futures complete in the order of their work. */
    private final ReentrantLock settling = new ReentrantLock();

    private volatile long lastIssued;
    private volatile long lastComplete;
    private volatile boolean closed;

    /** What the completion daemon found last time. No other thread uses it. */
    private long lastPolled;

    private DeviceStream(DeviceEngine engine, long handle) {
        this.engine = engine;
        this.handle = handle;
    }

    static DeviceStream open(DeviceEngine engine) {
        DeviceStream stream = new DeviceStream(engine, Native.newStream(engine.context));
        engine.retain();
        engine.streams.add(stream);
        CompletionDaemon.watch(stream);
        return stream;
    }

    @Override
    public <T> GpuFuture<T> submit(Source source) {
        requireOpen();
        if (engine.isStuck()) {
            return ValueFuture.failed(this, DeviceEngine.stillStuck());
        }
        Call call;
        try {
            call = source.compile();
        } catch (Refusal refusal) {
            GpuException rejected = refusal.asFailure();
            if (!engine.fallback.isEnabled()) {
                throw rejected;
            }
            synchronize();
            return engine.fallback.run(source, rejected, this);
        }
        Submission work = new Submission(this, call, source, null);
        if (work.isSlowToStart()) {
            work.submittedAt(new Throwable());
        }
        work.schedule();
        work.throwIfRefusedAtOnce();
        return new WorkFuture<>(work);
    }

    @Override
    public Replayer capture(Source source) {
        return DeviceGraph.capture(this, source);
    }

    @Override
    public GpuFuture<Void> copy(ByteBuffer host, GpuArray<?> array, boolean toDevice) {
        requireOpen();
        ByteBuffer view = PageLocked.view(host, array, toDevice);
        if (!view.isDirect() || !Native.isPageLocked(view)) {
            throw new IllegalArgumentException("the buffer is not page-locked; get one from allocatePageLocked");
        }
        if (engine.isStuck()) {
            return ValueFuture.failed(this, DeviceEngine.stillStuck());
        }
        StreamWork work = new PageLockedCopy(this, view, ArrayHandle.stateOf(array), toDevice);
        work.schedule();
        return new ValueFuture<>(this, work.completion, true);
    }

    @Override
    public void synchronize() {
        StreamWork marker = Barrier.marker(this);
        marker.schedule();
        Deadline.of(engine).require(marker.completion);
    }

    @Override
    public void waitFor(GpuFuture<?> future) {
        if (!(future instanceof AbstractFuture<?> ours)) {
            throw new IllegalArgumentException("not a GpuFuture of Cortado's making: " + future.getClass().getName());
        }
        requireOpen();
        Barrier.after(this, ours.awaitOrdered()).schedule();
    }

    @Override
    public long handle() {
        requireOpen();
        return Native.streamHandle(handle);
    }

    @Override
    public void close(boolean wait) {
        StreamWork last = null;
        synchronized (Task.ORDER) {
            if (!closed) {
                closed = true;
                last = Barrier.closing(this);
                last.enrol();
            }
        }
        if (last != null) {
            last.start();
        }
        if (wait) {
            awaitClosed();
        }
    }

    /** The stream that later stages go on: this one, or the executor's once this one is closed. */
    DeviceStream orDefault() {
        return closed ? engine.defaultRoute() : this;
    }

    void requireOpen() {
        engine.requireOpen();
        if (closed) {
            throw new IllegalStateException("the stream is closed");
        }
    }

    /** Under the order lock. */
    void append(StreamWork work) {
        turns.write(work);
        unsettled.add(work);
    }

    /** Returns the stream's last ticket. */
    long noteIssued(long ticket) {
        if (ticket > lastIssued) {
            lastIssued = ticket;
        }
        CompletionDaemon.noteWorkIssued();
        return lastIssued;
    }

    /** For the completion daemon: settles what is complete, and returns whether there was anything to look at. */
    boolean poll() {
        StreamWork oldest = unsettled.peek();
        if (oldest == null || !oldest.isIssued()) {
            return false;
        }
        observe(this::lastCompleteTicket);
        return true;
    }

    /** Asking the driver contends with launches for its lock, so it is asked only if nobody else has lately. */
    private long lastCompleteTicket() {
        long known = Native.futureSynchronize(handle, StreamWork.NOTHING_QUEUED, 0);
        lastPolled = known > lastPolled ? known : Native.streamPoll(handle);
        return lastPolled;
    }

    /** Gives {@code ticket} up to {@code nanos}, settles what is complete, and returns whether the ticket is. */
    boolean settle(long ticket, long nanos) {
        observe(() -> Native.futureSynchronize(handle, ticket, nanos));
        return ticket <= lastComplete;
    }

    /** Waits, within the executor's timeout, for the work that is on the device now and for its write-backs. */
    void awaitIssued() {
        long ticket = lastIssued;
        long start = System.nanoTime();
        while (lastComplete < ticket && System.nanoTime() - start < engine.options.timeoutNanos()) {
            settle(ticket, SLICE_NANOS);
        }
        WriteBack last = writeBacks.lastWithin(ticket);
        if (last != null) {
            last.finished.awaitUninterruptibly(engine.options.timeoutNanos() - (System.nanoTime() - start));
        }
        settle(ticket, 0);
    }

    /** Waits for a closing stream for as long as its work keeps completing. Returns false if it is stuck. */
    boolean awaitClosed() {
        StreamWork oldest = unsettled.peek();
        while (!engine.isStuck()) {
            if (released.awaitUninterruptibly(engine.options.timeoutNanos())) {
                return true;
            }
            StreamWork before = oldest;
            oldest = unsettled.peek();
            if (oldest == before) {
                engine.noteStuck(released);
            }
        }
        return released.isDone();
    }

    /** Fails the work that is not done. What is on the device is released if the device ever gets through it. */
    void abandon() {
        String message = "the executor was closed while the device was stuck";
        unsettled.forEach(work -> work.fail(Failures.of(Kind.TIMEOUT, message)));
    }

    /** Called once the last work has settled. */
    void release() {
        CompletionDaemon.forget(this);
        Daemons.WORKERS.execute(() -> {
            try {
                graphs.forEach(GraphHandle::free);
                Native.streamClose(handle);
            } finally {
                engine.streams.remove(this);
                engine.release();
                released.end(null);
            }
        });
    }

    private void observe(LongSupplier lastCompleteTicket) {
        long complete;
        GpuException failure = null;
        try {
            complete = lastCompleteTicket.getAsLong();
        } catch (GpuException e) {
            complete = lastIssued;
            failure = e;
        } catch (IllegalStateException releasedMeanwhile) {
            return;
        }
        settling.lock();
        try {
            lastComplete = Math.max(lastComplete, complete);
            for (StreamWork work; (work = unsettled.peek()) != null && work.canSettle(complete); ) {
                unsettled.remove();
                work.settle(failure);
            }
        } finally {
            settling.unlock();
        }
    }
}
