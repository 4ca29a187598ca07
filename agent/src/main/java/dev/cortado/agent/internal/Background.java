package dev.cortado.agent.internal;

import dev.cortado.internal.runtime.schedule.Daemons;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;

/** The agent's threads. None keeps the JVM alive, and none runs while there is nothing to do. */
final class Background {
    private static final long IDLE_SECONDS = 2;
    private static final long EXIT_PATIENCE_SECONDS = 5;

    private Background() {}

    private static final class Pools {
        static final ScheduledThreadPoolExecutor TIMER = pool("cortado-agent-timer");
        static final ScheduledThreadPoolExecutor COMPILER = pool("cortado-agent-compiler");
        static final ThreadPoolExecutor CALLS = new ThreadPoolExecutor(0, Integer.MAX_VALUE, IDLE_SECONDS,
                TimeUnit.SECONDS, new SynchronousQueue<>(), body -> Daemons.newThread("cortado-agent-call", body));
    }

    /** Holds the JVM's exit back while the native library or the driver is being set up. */
    private static final class Exit {
        static final ReadWriteLock LOCK = new ReentrantReadWriteLock();
        static volatile boolean hasBegun;

        static {
            try {
                Runtime.getRuntime().addShutdownHook(Daemons.newThread("cortado-agent-exit", Exit::await));
            } catch (IllegalStateException exiting) {
                hasBegun = true;
            }
        }

        private static void await() {
            hasBegun = true;
            try {
                LOCK.writeLock().tryLock(EXIT_PATIENCE_SECONDS, TimeUnit.SECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Returns whether this thread is the agent's, or its library's. */
    static boolean isCurrent() {
        return Thread.currentThread().getContextClassLoader() == Background.class.getClassLoader();
    }

    /** The task must be brief. */
    @SuppressWarnings("FutureReturnValueIgnored")
    static void after(long nanos, Runnable task) {
        Pools.TIMER.schedule(task, nanos, TimeUnit.NANOSECONDS);
    }

    static void compile(Runnable task) {
        Pools.COMPILER.execute(task);
    }

    /**
     * Runs a step that must not be cut short: it would leave a file behind, or race the driver's own exit handlers.
     *
     * @throws CancellationException if the JVM is exiting
     */
    static <T> T beforeExit(Supplier<T> step) {
        if (Exit.hasBegun || !Exit.LOCK.readLock().tryLock()) {
            throw new CancellationException("the JVM is exiting");
        }
        try {
            return step.get();
        } finally {
            Exit.LOCK.readLock().unlock();
        }
    }

    /**
     * Runs a step for an application's thread, which waits. That thread may have too little stack left for the driver,
     * and has interrupts and permits that are not meant for the library.
     */
    static <T> T inPlaceOfCaller(Supplier<T> step) {
        Outcome<T> outcome = new Outcome<>();
        Pools.CALLS.execute(() -> outcome.produce(step));
        return outcome.await();
    }

    private static ScheduledThreadPoolExecutor pool(String name) {
        ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(1, body -> Daemons.newThread(name, body));
        pool.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
