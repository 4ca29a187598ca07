package dev.cortado.internal.models;

import java.util.concurrent.ForkJoinTask;

/** The results of the tasks that {@link ForkJoinPoolModel} has run. */
final class ForkJoinTaskModel {
    private ForkJoinTaskModel() {}

    public static <T> T get(ForkJoinTask<T> task) {
        return join(task);
    }

    public static <T> T join(ForkJoinTask<T> task) {
        if (task instanceof Finished<T> finished) {
            return finished.getRawResult();
        }
        throw Translation.unsupported("for a task that the work did not give to a pool as a lambda");
    }

    static final class Finished<T> extends ForkJoinTask<T> {
        private final T result;

        Finished(T result) {
            this.result = result;
            status(this, Integer.MIN_VALUE);
        }

        @Override
        public T getRawResult() {
            return result;
        }

        @Override
        protected void setRawResult(T value) {}

        @Override
        protected boolean exec() {
            return true;
        }
    }

    /** A negative status means that the task is done. */
    private static native void status(ForkJoinTask<?> task, int status);
}
