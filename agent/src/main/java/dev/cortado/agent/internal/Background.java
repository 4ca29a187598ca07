package dev.cortado.agent.internal;

import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;

/** The agent's threads. None keeps the JVM alive, and none runs while there is nothing to do. */
final class Background {
    private static final long IDLE_SECONDS = 2;
    private static final long EXIT_PATIENCE_SECONDS = 5;

    private Background() {}

    private static final class Worker extends Thread {
        Worker(String name, Runnable body) {
            // Outside the application's group, where Thread.activeCount() would count it.
            super(rootGroup(), body, name, 0, false);
            setDaemon(true);
            setContextClassLoader(Background.class.getClassLoader());
        }
    }

    private static final class Pools {
        static final ScheduledThreadPoolExecutor TIMER = pool("cortado-agent-timer");
        static final ScheduledThreadPoolExecutor COMPILER = pool("cortado-agent-compiler");
    }

    /** Holds the JVM's exit back while the native library or the driver is being set up. */
    private static final class Exit {
        static final ReadWriteLock LOCK = new ReentrantReadWriteLock();

        static {
            try {
                Runtime.getRuntime().addShutdownHook(thread("cortado-agent-exit", Exit::await));
            } catch (IllegalStateException exiting) {
                LOCK.writeLock().lock();
            }
        }

        private static void await() {
            try {
                // It is never released, so that nothing more starts.
                LOCK.writeLock().tryLock(EXIT_PATIENCE_SECONDS, TimeUnit.SECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    static boolean isCurrent() {
        return Thread.currentThread() instanceof Worker;
    }

    /** Before Java 24 a thread keeps the loader of every class on its creator's stack, up to a privileged call. */
    @SuppressWarnings("removal")
    static Thread thread(String name, Runnable body) {
        if (Runtime.version().feature() >= 24) {
            return new Worker(name, body);
        }
        return AccessController.doPrivileged((PrivilegedAction<Thread>) () -> new Worker(name, body));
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
        if (!Exit.LOCK.readLock().tryLock()) {
            throw new CancellationException("the JVM is exiting");
        }
        try {
            return step.get();
        } finally {
            Exit.LOCK.readLock().unlock();
        }
    }

    /** Waits as the method itself would have computed: an interrupt neither ends it nor is lost. */
    static void await(CountDownLatch done, long nanos) {
        long start = System.nanoTime();
        boolean interrupted = false;
        for (long left = nanos; left > 0 && done.getCount() > 0; left = nanos - (System.nanoTime() - start)) {
            try {
                done.await(left, TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static ScheduledThreadPoolExecutor pool(String name) {
        ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(1, body -> thread(name, body));
        pool.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    private static ThreadGroup rootGroup() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) {
            group = group.getParent();
        }
        return group;
    }
}
