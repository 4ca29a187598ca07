package dev.cortado.internal.models;

import java.util.concurrent.Callable;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;

/** Runs a task as it is submitted, which is one of the times at which a pool may run it. */
final class ForkJoinPoolModel {
    private ForkJoinPoolModel() {}

    public static ForkJoinTask<?> submit(ForkJoinPool pool, Runnable task) {
        return submit(pool, () -> {
            task.run();
            return null;
        });
    }

    public static <T> ForkJoinTask<T> submit(ForkJoinPool pool, Callable<T> task) {
        if (pool.isShutdown()) {
            throw Translation.unsupported("on a pool that has been shut down");
        }
        try {
            return new ForkJoinTaskModel.Finished<>(task.call());
        } catch (Throwable e) {
            throw Translation.unsupported("where its task throws");
        }
    }
}
