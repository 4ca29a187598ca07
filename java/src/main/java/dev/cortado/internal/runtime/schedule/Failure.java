package dev.cortado.internal.runtime.schedule;

import dev.cortado.GpuException;
import dev.cortado.internal.Log;
import java.lang.System.Logger.Level;
import java.lang.ref.Cleaner;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A failure, and whether the application has been given it. Work that inherits a failure shares this object, so it is
 * enough for any one future or array to deliver it.
 */
public final class Failure {
    /** Ticks at each first delivery. A call of the application's notes the time, and so what it knew by then. */
    private static final AtomicLong CLOCK = new AtomicLong();

    private static final long NEVER = Long.MAX_VALUE;

    private final GpuException exception;
    private volatile long deliveredAt;

    /** Takes the failure off its log. */
    private volatile @Nullable Runnable onDelivery;

    /** Carries a failure to whatever is to take it for its own, without delivering it. */
    public static final class Inherited extends RuntimeException {
        private static final long serialVersionUID = 1L;

        public final transient Failure failure;

        public Inherited(Failure failure) {
            super(null, failure.exception, false, false);
            this.failure = failure;
        }
    }

    /** A failure that no log knows of. */
    public Failure(GpuException exception) {
        this(exception, NEVER);
    }

    private Failure(GpuException exception, long deliveredAt) {
        this.exception = exception;
        this.deliveredAt = deliveredAt;
    }

    /** Returns a failure that is no news to any call, as when the application itself has cancelled the work. */
    public static Failure expected(GpuException exception) {
        return new Failure(exception, 0);
    }

    public static long now() {
        return CLOCK.get();
    }

    /** Returns the exception, for the runtime's own use. */
    public GpuException exception() {
        return exception;
    }

    /** Returns the exception, to be given to the application. */
    public GpuException deliver() {
        if (deliveredAt == NEVER) {
            synchronized (this) {
                deliveredAt = Math.min(deliveredAt, CLOCK.incrementAndGet());
            }
            Runnable action = onDelivery;
            if (action != null) {
                action.run();
            }
        }
        return exception;
    }

    public boolean wasDeliveredBy(long time) {
        return deliveredAt <= time;
    }

    /** Logs each failure that the application is never given: once it is unreachable, or at {@link #flush}. */
    public static final class Unretrieved {
        private final Set<Entry> entries = ConcurrentHashMap.newKeySet();

        /** It must not refer to its failure, which is watched for becoming unreachable. */
        private final class Entry implements Runnable {
            private final GpuException exception;
            private volatile Cleaner.@Nullable Cleanable watch;

            Entry(GpuException exception) {
                this.exception = exception;
            }

            @Override
            public void run() {
                if (entries.remove(this)) {
                    String message = "work failed, and nothing retrieved its failure: " + exception.getMessage();
                    Log.LOGGER.log(Level.WARNING, message, exception);
                }
            }

            /** Logs the failure, unless the entry has been removed. */
            void close() {
                Cleaner.Cleanable cleanable = watch;
                if (cleanable != null) {
                    cleanable.clean();
                }
            }
        }

        public Failure add(GpuException exception) {
            Failure failure = new Failure(exception);
            Entry entry = new Entry(exception);
            failure.onDelivery = () -> {
                entries.remove(entry);
                entry.close();
            };
            entry.watch = Cleanup.watch(failure, entry);
            entries.add(entry);
            return failure;
        }

        public void flush() {
            entries.forEach(Entry::close);
        }
    }
}
