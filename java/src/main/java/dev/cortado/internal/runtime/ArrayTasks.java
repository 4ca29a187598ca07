package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Primitive;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/** What can be done to an array apart from any stream. Each takes its turn among the work that uses the array. */
final class ArrayTasks {
    private ArrayTasks() {}

    /** Copies the contents to {@code into}, or to a new array. */
    static <T> ValueFuture<T> download(DeviceArray array, @Nullable Object into) {
        Download<T> download = new Download<>(array, into);
        download.schedule();
        return download.future;
    }

    /** Copies the contents to a new array within another's turn, which begins and ends as these gates open. */
    static ValueFuture<Object> downloadBetween(Task.Gate begun, DeviceArray array, Task.Gate ended) {
        Download<Object> download = new Download<>(array, null) {
            @Override
            void takeTurns() {
                await(begun);
                hold(ended);
            }
        };
        download.schedule();
        return download.future;
    }

    /** Moves the contents to the host, and frees the device's copy once earlier readers are done with it. */
    static Completion evict(DeviceArray array) {
        return evict(array, false);
    }

    /** As {@link #evict}, on this thread, unless that would mean waiting for another task. */
    static void evictIfFree(DeviceArray array) {
        evict(array, true);
    }

    private static Completion evict(DeviceArray array, boolean onlyIfFree) {
        Fetch fetch = new Fetch(array);
        Task drop = new Instant(array, () -> {
            if (array.host() != null || array.failure() != null) {
                array.leaveDevice(array.host());
            }
        });
        synchronized (Task.ORDER) {
            if (onlyIfFree && !array.turns.isFree()) {
                return fetch.completion;
            }
            array.markLeaving();
            fetch.enrol();
            drop.enrol();
        }
        drop.start();
        if (onlyIfFree) {
            fetch.runHere();
        } else {
            fetch.start();
        }
        return fetch.completion;
    }

    /** Replaces the contents with those that {@code from} has now. */
    static void overwrite(DeviceArray array, Object from) {
        Allocation buffer = array.allocation();
        Upload upload = buffer != null && buffer.isIdle() && !buffer.engine.isStuck() ? new Upload(array, from) : null;
        if (upload != null && upload.enrolIfFree()) {
            upload.start();
            // The caller must not get its array back while it is being read, so an interrupt has to wait.
            upload.completion.awaitUninterruptibly(requireNonNull(buffer).engine.options.timeoutNanos());
            Deadline.after(0).require(upload.completion);
            return;
        }
        // Rather than wait for the work that uses the old contents, let it keep the old buffer.
        Object snapshot = PrimitiveArrays.copyOf(from);
        Task replace = new Instant(array, () -> {
            array.leaveDevice(snapshot);
            array.written(null);
        });
        synchronized (Task.ORDER) {
            array.requireOpen();
            replace.enrol();
        }
        replace.start();
    }

    /** Returns an owned array with what {@code from} holds once {@code due} has run, or null if that is past. */
    static @Nullable DeviceArray copyOnceWrittenBack(
            Object from, WriteBack due, Completion producer, DeviceStream stream) {
        DeviceArray copy = new DeviceArray(Primitive.ofArray(from.getClass()), Array.getLength(from), null);
        copy.usedOn(stream);
        copy.written(Doubt.of(producer));
        Task fill = new Instant(copy, () -> {
            try {
                copy.leaveDevice(PrimitiveArrays.copyOf(from));
            } catch (OutOfMemoryError e) {
                copy.written(Doubt.of(Completion.failed(Failures.from(e))));
            }
        });
        synchronized (Task.ORDER) {
            fill.enrol();
        }
        return due.thenRun(fill::start) ? copy : null;
    }

    static void close(DeviceArray array) {
        Task drop = new Instant(array, () -> array.leaveDevice(null));
        synchronized (Task.ORDER) {
            if (!array.markClosed()) {
                return;
            }
            drop.enrol();
        }
        drop.start();
    }

    /** A change of state that waits for nothing but its turn. */
    private static final class Instant extends Task {
        private final DeviceArray array;
        private final Runnable change;

        Instant(DeviceArray array, Runnable change) {
            this.array = array;
            this.change = change;
        }

        @Override
        void takeTurns() {
            array.turns.write(this);
        }

        @Override
        boolean isInstant() {
            return true;
        }

        @Override
        boolean run(boolean mayWait) {
            change.run();
            return true;
        }
    }

    /** A copy, which is done once the task has stepped aside. */
    private abstract static class Transfer extends Task {
        final DeviceArray array;
        final Completion completion = new Completion();
        private @Nullable GpuException failure;

        Transfer(DeviceArray array) {
            this.array = array;
        }

        abstract boolean copy(boolean mayWait);

        @Override
        final boolean run(boolean mayWait) {
            try {
                return !completion.begin() || copy(mayWait);
            } catch (RuntimeException | Error e) {
                failure = Failures.from(e);
                return true;
            }
        }

        @Override
        final void onFinished() {
            completion.end(failure);
        }
    }

    private static class Download<T> extends Transfer {
        final ValueFuture<T> future;
        private final @Nullable Object into;

        Download(DeviceArray array, @Nullable Object into) {
            super(array);
            this.into = into;
            future = new ValueFuture<>(array.route(), completion, true);
        }

        @Override
        void takeTurns() {
            array.requireOpen();
            array.turns.read(this);
        }

        @Override
        boolean copy(boolean mayWait) {
            Object contents = array.read(into, mayWait);
            future.set(contents);
            return contents != null;
        }
    }

    private static final class Fetch extends Transfer {
        Fetch(DeviceArray array) {
            super(array);
        }

        @Override
        void takeTurns() {
            array.turns.read(this);
        }

        @Override
        boolean copy(boolean mayWait) {
            try {
                return array.copyToHost(mayWait);
            } catch (GpuException e) {
                if (e.getKind() == Kind.DEVICE_LOST) {
                    array.written(Doubt.of(Completion.failed(e)));
                }
                throw e;
            }
        }
    }

    private static final class Upload extends Transfer {
        private final Object from;

        Upload(DeviceArray array, Object from) {
            super(array);
            this.from = from;
        }

        boolean enrolIfFree() {
            synchronized (ORDER) {
                array.requireOpen();
                boolean free = array.turns.isFree() && array.allocation() != null;
                if (free) {
                    enrol();
                }
                return free;
            }
        }

        @Override
        void takeTurns() {
            array.turns.write(this);
        }

        @Override
        boolean copy(boolean mayWait) {
            if (mayWait) {
                array.upload(requireNonNull(array.allocation()), from);
            }
            return mayWait;
        }
    }
}
