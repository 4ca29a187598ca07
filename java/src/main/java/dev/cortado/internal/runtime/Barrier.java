package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import org.jspecify.annotations.Nullable;

/** A point in a stream, which may also hold the stream until some other work is done. */
final class Barrier extends StreamWork {
    private final boolean closesStream;
    private @Nullable AbstractFuture<?> awaited;

    Barrier(DeviceStream stream, @Nullable AbstractFuture<?> awaited) {
        this(stream, awaited, false);
    }

    private Barrier(DeviceStream stream, @Nullable AbstractFuture<?> awaited, boolean closesStream) {
        super(stream);
        this.awaited = awaited;
        this.closesStream = closesStream;
    }

    /** The last work on a stream, which releases it. */
    static Barrier closing(DeviceStream stream) {
        return new Barrier(stream, null, true);
    }

    @Override
    void takeTurns() {
        if (!closesStream) {
            stream.requireOpen();
        }
        stream.append(this);
        if (awaited instanceof WorkFuture<?> future) {
            await(future.work.gate);
        }
    }

    @Override
    long issue(boolean mayWait) {
        AbstractFuture<?> future = awaited;
        if (future != null && !future.completion.isDone() && !followOnDevice(future)) {
            if (!mayWait) {
                return NOT_ISSUED;
            }
            future.completion.awaitUninterruptibly(Long.MAX_VALUE);
        }
        awaited = null;
        if (closesStream) {
            CompletionDaemon.hurry();
        }
        return Native.streamMark(stream.handle);
    }

    @Override
    void settle(@Nullable GpuException streamFailure) {
        super.settle(streamFailure);
        if (closesStream) {
            stream.release();
        }
    }

    private boolean followOnDevice(AbstractFuture<?> future) {
        if (!(future instanceof WorkFuture<?> other) || other.work.stream.engine.ordinal != stream.engine.ordinal) {
            return false;
        }
        try {
            Native.streamFollow(stream.handle, other.work.stream.handle, other.work.ticket());
        } catch (IllegalStateException released) {
            // A stream is released only when its work is done.
            return true;
        }
        return true;
    }
}
