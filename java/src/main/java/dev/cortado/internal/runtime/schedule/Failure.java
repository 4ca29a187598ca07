package dev.cortado.internal.runtime.schedule;

import dev.cortado.GpuException;
import dev.cortado.internal.Log;
import java.lang.System.Logger.Level;
import java.lang.ref.Cleaner;
import java.util.Map;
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

    /** An object of its own, so that a log can look at it once the failure is unreachable. */
    private final AtomicLong deliveredAt;

    /** Takes the failure off its log. */
    private volatile Cleaner.@Nullable Cleanable watch;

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
        this.deliveredAt = new AtomicLong(deliveredAt);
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
        if (deliveredAt.get() == NEVER) {
            deliveredAt.accumulateAndGet(CLOCK.incrementAndGet(), Math::min);
            if (watch != null) {
                watch.clean();
            }
        }
        return exception;
    }

    public boolean wasDeliveredBy(long time) {
        return deliveredAt.get() <= time;
    }

    /** Logs each failure that the application is never given: once it is unreachable, or at {@link #flush}. */
    public static final class Unretrieved {
        /** By each failure's time of delivery, since nothing here may refer to the failure itself. */
        private final Map<AtomicLong, Cleaner.Cleanable> watches = new ConcurrentHashMap<>();

        public Failure add(GpuException exception) {
            Failure failure = new Failure(exception);
            AtomicLong deliveredAt = failure.deliveredAt;
            Cleaner.Cleanable watch = Cleanup.watch(failure, () -> {
                if (watches.remove(deliveredAt) != null && deliveredAt.get() == NEVER) {
                    String message = "work failed, and nothing retrieved its failure: " + exception.getMessage();
                    Log.LOGGER.log(Level.WARNING, message, exception);
                }
            });
            watches.put(deliveredAt, watch);
            failure.watch = watch;
            return failure;
        }

        public void flush() {
            watches.values().forEach(Cleaner.Cleanable::clean);
        }
    }
}
