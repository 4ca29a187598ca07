package dev.cortado.internal.runtime.schedule;

import dev.cortado.GpuException.Kind;
import dev.cortado.GpuProfile;
import dev.cortado.internal.Failures;
import dev.cortado.internal.runtime.jni.Native;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The end of one piece of work: whether it has come, whether it was a failure, and how to wait for it.
 *
 * <p>A waiting platform thread asks the device itself, since being woken by another thread costs several times what a
 * launch does. A virtual thread soon parks and leaves the asking to the {@link Poller}.
 */
public final class Completion {
    private static final long SPIN_NANOS = 4_000_000;
    private static final long VIRTUAL_SPIN_NANOS = 20_000;
    private static final long SLICE_NANOS = 500_000;
    private static final long LONGEST_SLEEP_NANOS = 1_000_000;
    private static final boolean CORES_TO_SPARE = Runtime.getRuntime().availableProcessors() > 2;
    private static final MethodHandle IS_VIRTUAL = findIsVirtual();

    /** Set before the end, if the executor is profiling and the work went on a stream. */
    public @Nullable GpuProfile profile;

    /** Set before the end of work that the device skipped whole. */
    public boolean neverRan;

    private volatile boolean done;
    private @Nullable Failure failure;
    private boolean cancelled;
    private boolean begun;
    private @Nullable Action listeners;
    private @Nullable CountDownLatch latch;
    private @Nullable Runnable lastStep;

    /** Set once the work is on the device. */
    private volatile @Nullable Timeline timeline;

    private long ticket;

    /** The tickets of a stream, which complete in order. */
    public interface Timeline {
        /** Gives {@code ticket} up to {@code nanos}, retires what is complete, and returns whether the ticket is. */
        boolean advance(long ticket, long nanos);
    }

    public static Completion ended(@Nullable Failure failure) {
        Completion completion = new Completion();
        completion.end(failure);
        return completion;
    }

    /** Returns {@code work}, unless that is null or the device says that it is done. */
    public static @Nullable Completion unfinished(@Nullable Completion work) {
        return work == null || work.poll() ? null : work;
    }

    public boolean isDone() {
        return done;
    }

    public boolean isCancelled() {
        return done && cancelled;
    }

    /** Returns null unless the work has failed. */
    public @Nullable Failure failure() {
        return done ? failure : null;
    }

    /** Returns whether the work is still wanted. From then on it cannot be cancelled. */
    public synchronized boolean begin() {
        begun = true;
        return !done;
    }

    /** Cancels for the application, and returns whether that was in time. */
    public boolean cancel() {
        Native.requireStack();
        return !done && cancel(Failure.expected(Failures.of(Kind.CANCELLED, "the work was cancelled")));
    }

    public boolean cancel(Failure reason) {
        return end(reason, true);
    }

    public void issued(Timeline on, long withTicket) {
        ticket = withTicket;
        timeline = on;
    }

    /** Has a brief step, which throws nothing, run before anyone can see the work end, or now if it has ended. */
    public synchronized void beforeEnd(Runnable step) {
        if (done) {
            step.run();
        } else {
            lastStep = step;
        }
    }

    /** Ends the work, with a failure or without. Only the first call counts. It throws nothing. */
    public void end(@Nullable Failure outcome) {
        end(outcome, false);
    }

    private boolean end(@Nullable Failure outcome, boolean cancelling) {
        Action toCall;
        CountDownLatch waiters;
        synchronized (this) {
            if (done || (cancelling && begun)) {
                return false;
            }
            Runnable step = lastStep;
            lastStep = null;
            if (step != null) {
                step.run();
            }
            cancelled = cancelling;
            failure = outcome;
            toCall = listeners;
            listeners = null;
            waiters = latch;
            done = true;
        }
        if (waiters != null) {
            waiters.countDown();
        }
        Action.dispatchAll(reversed(toCall));
        return true;
    }

    private static @Nullable Action reversed(@Nullable Action list) {
        Action done = null;
        while (list != null) {
            Action rest = list.next;
            list.next = done;
            done = list;
            list = rest;
        }
        return done;
    }

    /** Dispatches {@code listener} when the work ends. Listeners are dispatched in the order in which they came. */
    public void onDone(Action listener) {
        synchronized (this) {
            if (!done) {
                listener.next = listeners;
                listeners = listener;
                Poller.hurry();
                return;
            }
        }
        listener.dispatch();
    }

    /** Asks the device, without waiting. */
    public boolean poll() {
        if (!done) {
            askDevice(0);
        }
        return done;
    }

    /** For a worker: waits for as long as the work takes. */
    public void join() {
        awaitUninterruptibly(Long.MAX_VALUE);
    }

    /** Returns whether the work ended within {@code nanos}. */
    boolean await(long nanos) throws InterruptedException {
        if (done) {
            return true;
        }
        long start = System.nanoTime();
        boolean virtual = isVirtual();
        long spin = Math.min(nanos, virtual ? VIRTUAL_SPIN_NANOS : SPIN_NANOS);
        long waited = 0;
        do {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (!askDevice(Math.max(0, Math.min(spin - waited, SLICE_NANOS))) && !CORES_TO_SPARE) {
                break;
            }
            Thread.onSpinWait();
        } while (!done && (waited = System.nanoTime() - start) < spin);
        return done || sleep(start, nanos, virtual);
    }

    private boolean sleep(long start, long nanos, boolean virtual) throws InterruptedException {
        CountDownLatch ended = latch();
        for (long waited; !done && (waited = System.nanoTime() - start) < nanos; ) {
            if (virtual) {
                Poller.hurry();
            }
            long sleep = virtual ? nanos - waited : Math.min(waited / 128, LONGEST_SLEEP_NANOS);
            if (!ended.await(sleep, TimeUnit.NANOSECONDS)) {
                askDevice(0);
                // There is no poller while no executor has a device.
                Native.requireStack();
                Action.retryPostponed();
            }
        }
        return done;
    }

    /** Returns whether the work ended within {@code nanos}, keeping an interrupt for later. */
    public boolean awaitUninterruptibly(long nanos) {
        long start = System.nanoTime();
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return await(nanos - (System.nanoTime() - start));
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private synchronized CountDownLatch latch() {
        if (latch == null) {
            latch = new CountDownLatch(done ? 0 : 1);
        }
        return latch;
    }

    /** Returns false if it is not the device that the work is waiting for. */
    private boolean askDevice(long nanos) {
        Timeline on = timeline;
        return on != null && !on.advance(ticket, nanos);
    }

    private static boolean isVirtual() {
        try {
            return (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
        } catch (Throwable e) {
            throw new LinkageError("Thread.isVirtual failed", e);
        }
    }

    private static MethodHandle findIsVirtual() {
        try {
            return MethodHandles.lookup().findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
        } catch (ReflectiveOperationException beforeJava21) {
            return MethodHandles.dropArguments(MethodHandles.constant(boolean.class, false), 0, Thread.class);
        }
    }
}
