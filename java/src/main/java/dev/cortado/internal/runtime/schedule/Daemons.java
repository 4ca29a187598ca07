package dev.cortado.internal.runtime.schedule;

import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The library's threads. None keeps the JVM alive, and none runs while there is nothing to do. */
public final class Daemons {
    /** Runs the runtime's own steps that have to wait for something, and no code of the application's. */
    public static final Executor WORKERS = pool("gpu-worker-", true);

    /** For an action that is brief, and not the application's: it runs on the thread that dispatches it. */
    public static final Executor AT_ONCE = Runnable::run;

    /** Hands results to the application, whose code may block. Only when there can be no more threads does it queue. */
    public static final Executor CALLBACKS = pool("gpu-callback-", false);

    /** Runs host stages. They may wait for a callback, so they must not be able to take all of its threads. */
    public static final Executor HOST_STAGES = pool("gpu-callback-stage-", false);

    private static final int MAX_THREADS = 256;
    private static final long IDLE_SECONDS = 2;

    private Daemons() {}

    private static final class Daemon extends Thread {
        final boolean isWorker;

        Daemon(ThreadGroup group, Runnable body, String name, boolean isWorker) {
            super(group, body, name, 0, false);
            this.isWorker = isWorker;
        }
    }

    static boolean isCurrent() {
        return Thread.currentThread() instanceof Daemon;
    }

    /** Returns whether this thread may be kept for as long as a large copy takes. */
    public static boolean isWorker() {
        return Thread.currentThread() instanceof Daemon daemon && daemon.isWorker;
    }

    public static Thread newThread(String name, Runnable body) {
        return newThread(name, body, false);
    }

    /** The thread serves the whole process, so it must not keep what its creator happened to carry. */
    @SuppressWarnings("removal")
    private static Thread newThread(String name, Runnable body, boolean isWorker) {
        // Before Java 24 a thread keeps the class loader of every caller on its creator's stack, up to this call.
        return Runtime.version().feature() < 24
                ? AccessController.doPrivileged((PrivilegedAction<Thread>) () -> newDaemon(name, body, isWorker))
                : newDaemon(name, body, isWorker);
    }

    private static Thread newDaemon(String name, Runnable body, boolean isWorker) {
        // Outside the application's group, where Thread.activeCount() would count it.
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) {
            group = group.getParent();
        }
        Thread thread = new Daemon(group, body, name, isWorker);
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((dying, error) -> {
            // A pool's thread that finds the heap full between tasks has lost nothing, and is replaced.
            if (!(error instanceof OutOfMemoryError)) {
                dying.getThreadGroup().uncaughtException(dying, error);
            }
        });
        thread.setContextClassLoader(Daemons.class.getClassLoader());
        return thread;
    }

    /** A task goes to an idle thread, else to a new one, and is queued only when there may be no more. */
    private static Executor pool(String prefix, boolean areWorkers) {
        LinkedTransferQueue<Runnable> queue = new LinkedTransferQueue<>() {
            private static final long serialVersionUID = 1L;

            @Override
            public boolean offer(Runnable task) {
                return tryTransfer(task);
            }
        };
        AtomicInteger count = new AtomicInteger();
        return new ThreadPoolExecutor(
                0,
                MAX_THREADS,
                IDLE_SECONDS,
                TimeUnit.SECONDS,
                queue,
                body -> newThread(prefix + count.incrementAndGet(), body, areWorkers),
                (task, full) -> queue.put(task));
    }
}
