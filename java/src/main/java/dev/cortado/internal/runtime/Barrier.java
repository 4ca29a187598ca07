package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import org.jspecify.annotations.Nullable;

/** A point in a stream, which may also hold the stream until some other work is done. */
final class Barrier extends StreamWork {
    private final boolean closesStream;
    private final @Nullable Gate awaitedGate;

    /** Work on the same device, which the device itself can wait for once it has been issued. */
    private @Nullable StreamWork followed;

    private Barrier(DeviceStream stream, boolean closesStream, @Nullable Gate gate, @Nullable StreamWork followed) {
        super(stream);
        this.closesStream = closesStream;
        this.awaitedGate = gate;
        this.followed = followed;
    }

    static Barrier marker(DeviceStream stream) {
        return new Barrier(stream, false, null, null);
    }

    /** The last work on a stream, which releases it. */
    static Barrier closing(DeviceStream stream) {
        return new Barrier(stream, true, null, null);
    }

    static Barrier after(DeviceStream stream, AbstractFuture<?> future) {
        if (future instanceof WorkFuture<?> other && other.work.stream.engine.ordinal == stream.engine.ordinal) {
            return new Barrier(stream, false, other.work.gate, other.work);
        }
        Task signal = new Signal();
        synchronized (ORDER) {
            signal.enrol();
        }
        future.completion.onDone(signal::start);
        return new Barrier(stream, false, signal.gate, null);
    }

    @Override
    void takeTurns() {
        if (!closesStream) {
            stream.requireOpen();
        }
        stream.append(this);
        await(awaitedGate);
    }

    @Override
    long issue(boolean mayWait) {
        if (followed != null && mayHaveWorkAhead(followed.completion)) {
            WriteBack due = followed.stream.writeBacks.lastWithin(followed.position());
            if (due != null && followed.stream != stream && !due.finished.settle(mayWait)) {
                return NOT_ISSUED;
            }
            follow(followed);
        }
        followed = null;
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

    /** Work that is cancelled or fails on the host ends out of turn. A stuck or lost stream is not worth following. */
    private static boolean mayHaveWorkAhead(Completion work) {
        if (!work.isDone()) {
            return true;
        }
        GpuException failure = work.failure();
        return failure != null && failure.getKind() != Kind.TIMEOUT && failure.getKind() != Kind.DEVICE_LOST;
    }

    private void follow(StreamWork other) {
        try {
            Native.streamFollow(stream.handle, other.stream.handle, other.position());
        } catch (IllegalStateException released) {
            // A stream is released only when its work is done, so there is nothing to wait for.
        }
    }
}
