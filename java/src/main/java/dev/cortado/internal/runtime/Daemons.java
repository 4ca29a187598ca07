package dev.cortado.internal.runtime;

import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The library's threads. None keeps the JVM alive, and none runs while there is nothing to do. */
public final class Daemons {
    /** Issues work that has to wait for something. Runs no user code, but for work that falls back to the JVM. */
    static final Executor WORKERS = pool("gpu-worker-");

    /** Writes heap arrays back. Workers wait for that, so it cannot wait for one of them. */
    static final Executor WRITE_BACKS = pool("gpu-write-back-");

    /** Hands results to the application, whose code may block. Only when there can be no more threads does it queue. */
    static final Executor CALLBACKS = pool("gpu-callback-");

    /** Runs host stages. They may wait for a callback, so they must not be able to take all of its threads. */
    static final Executor HOST_STAGES = pool("gpu-callback-stage-");

    private static final int MAX_THREADS = 256;
    private static final long IDLE_SECONDS = 2;

    private Daemons() {}

    /** The thread serves the whole process, so it must not keep what its creator happened to carry. */
    @SuppressWarnings("removal")
    public static Thread newThread(String name, Runnable body) {
        // Before Java 24 a thread keeps the class loader of every caller on its creator's stack, up to this call.
        return Runtime.version().feature() < 24
                ? AccessController.doPrivileged((PrivilegedAction<Thread>) () -> newDaemon(name, body))
                : newDaemon(name, body);
    }

    private static Thread newDaemon(String name, Runnable body) {
        // Outside the application's group, where Thread.activeCount() would count it.
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) {
            group = group.getParent();
        }
        Thread thread = new Thread(group, body, name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(Daemons.class.getClassLoader());
        return thread;
    }

    /** A task goes to an idle thread, else to a new one, and is queued only when there may be no more. */
    private static Executor pool(String prefix) {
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
                body -> newThread(prefix + count.incrementAndGet(), body),
                (task, full) -> queue.put(task));
    }
}
