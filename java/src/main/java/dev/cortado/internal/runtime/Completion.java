package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuProfile;
import dev.cortado.internal.Failures;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The end of one piece of work: whether it has come, whether it was a failure, and how to wait for it.
 *
 * <p>A waiting platform thread asks the device itself, since being woken by another thread costs several times what a
 * launch does. A virtual thread soon parks and leaves the asking to the {@link CompletionDaemon}.
 */
final class Completion {
    private static final long SPIN_NANOS = 4_000_000;
    private static final long VIRTUAL_SPIN_NANOS = 20_000;
    private static final long SLICE_NANOS = 500_000;
    private static final long LONGEST_SLEEP_NANOS = 1_000_000;
    private static final boolean CORES_TO_SPARE = Runtime.getRuntime().availableProcessors() > 2;
    private static final MethodHandle IS_VIRTUAL = findIsVirtual();

    /** Set before the end, if the executor is profiling and the work went on a stream. */
    @Nullable GpuProfile profile;

    private volatile boolean done;
    private volatile @Nullable GpuException failure;
    private volatile boolean cancelled;
    private boolean begun;
    private @Nullable List<Runnable> listeners;
    private @Nullable CountDownLatch latch;

    /** Set once the work is on the device. */
    private volatile @Nullable DeviceStream stream;

    private long ticket;

    static Completion failed(GpuException failure) {
        Completion completion = new Completion();
        completion.end(failure);
        return completion;
    }

    boolean isDone() {
        return done;
    }

    boolean isCancelled() {
        return cancelled;
    }

    @Nullable GpuException failure() {
        return failure;
    }

    void throwIfFailed() {
        GpuException thrown = failure;
        if (thrown != null) {
            throw thrown;
        }
    }

    /** Returns whether the work is still wanted. From then on it cannot be cancelled. */
    synchronized boolean begin() {
        begun = true;
        return !isDone();
    }

    boolean cancel(String why) {
        return end(Failures.of(Kind.CANCELLED, why), true);
    }

    void issued(DeviceStream onStream, long withTicket) {
        ticket = withTicket;
        stream = onStream;
    }

    /** Ends the work, with a failure or without. Only the first call counts. */
    void end(@Nullable GpuException outcome) {
        end(outcome, false);
    }

    private boolean end(@Nullable GpuException outcome, boolean cancelling) {
        List<Runnable> toCall;
        synchronized (this) {
            if (isDone() || (cancelling && begun)) {
                return false;
            }
            cancelled = cancelling;
            failure = outcome;
            toCall = listeners;
            listeners = null;
            done = true;
        }
        if (toCall != null) {
            toCall.forEach(Runnable::run);
        }
        return true;
    }

    /** Runs {@code listener} on whichever thread ends the work, so it must be brief and must not be the user's. */
    void onDone(Runnable listener) {
        listen(listener);
        if (!isDone()) {
            CompletionDaemon.hurry();
        }
    }

    /** Makes {@code dependent} fail if this work does. */
    void onFailure(Completion dependent) {
        listen(() -> {
            if (failure != null) {
                dependent.end(failure);
            }
        });
    }

    private void listen(Runnable listener) {
        synchronized (this) {
            if (!isDone()) {
                if (listeners == null) {
                    listeners = new ArrayList<>(2);
                }
                listeners.add(listener);
                return;
            }
        }
        listener.run();
    }

    /** Asks the device, without waiting. */
    boolean poll() {
        if (!isDone()) {
            askDevice(0);
        }
        return isDone();
    }

    /** Returns whether the work has ended, waiting for as long as that takes if allowed. */
    boolean settle(boolean mayWait) {
        return mayWait ? awaitUninterruptibly(Long.MAX_VALUE) : poll();
    }

    /** Returns whether the work ended within {@code nanos}. */
    boolean await(long nanos) throws InterruptedException {
        if (isDone()) {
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
        } while (!isDone() && (waited = System.nanoTime() - start) < spin);

        return isDone() || sleep(start, nanos, virtual);
    }

    private boolean sleep(long start, long nanos, boolean virtual) throws InterruptedException {
        CountDownLatch ended = latch();
        for (long waited; !isDone() && (waited = System.nanoTime() - start) < nanos; ) {
            if (virtual) {
                CompletionDaemon.hurry();
            }
            long sleep = virtual ? nanos - waited : Math.min(waited / 128, LONGEST_SLEEP_NANOS);
            if (!ended.await(sleep, TimeUnit.NANOSECONDS)) {
                askDevice(0);
            }
        }
        return isDone();
    }

    /** As {@link #await}, keeping an interrupt for later. */
    boolean awaitUninterruptibly(long nanos) {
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
            latch = new CountDownLatch(1);
            listen(latch::countDown);
        }
        return latch;
    }

    /** Returns false if it is not the device that the work is waiting for. */
    private boolean askDevice(long nanos) {
        DeviceStream on = stream;
        return on != null && !on.settle(ticket, nanos);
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
