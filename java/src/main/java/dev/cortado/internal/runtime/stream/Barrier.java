package dev.cortado.internal.runtime.stream;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import org.jspecify.annotations.Nullable;

/** A point in a stream, which may also hold the stream until some other work is done. */
public final class Barrier extends StreamTask {
    /** For the last task on a stream: releases the stream, once the task has been retired. */
    private final @Nullable Action release;

    /** Work on the same device, which the device itself can wait for once it has been issued. */
    private @Nullable StreamTask followed;

    private Barrier(Stream stream, @Nullable Action release) {
        super(stream);
        this.release = release;
    }

    /** Returns what ends when the stream's work so far has. */
    public static Completion mark(Stream stream) {
        Barrier barrier = new Barrier(stream, null);
        barrier.schedule();
        return barrier.completion;
    }

    /** Holds the stream's later work until {@code event}, with no thread waiting. */
    public static void await(Stream stream, Completion event) {
        stream.requireOpen();
        Barrier barrier = new Barrier(stream, null);
        barrier.awaits(event);
        barrier.schedule();
    }

    /** Holds the stream's later work until {@code other}, and all before it on its own stream, is done. */
    public static void follow(Stream stream, StreamTask other) {
        stream.requireOpen();
        Barrier barrier = new Barrier(stream, null);
        barrier.followed = other;
        barrier.awaits(other.issued());
        barrier.schedule();
    }

    static Barrier last(Stream stream, Action release) {
        return new Barrier(stream, release);
    }

    @Override
    protected void admit() {
        if (release == null) {
            stream.requireOpen();
        }
        super.admit();
    }

    /** On its own stream, the work that uses a heap array waits for that array's write-back alone. */
    @Override
    protected @Nullable Completion obstacle() {
        return followed == null || followed.stream == stream ? null : Completion.unfinished(followed.writeBacksSoFar());
    }

    @Override
    protected boolean tryRun() {
        if (followed != null && mayHaveWorkAhead(followed.completion)) {
            try {
                Native.streamFollow(stream.handle, followed.stream.handle, followed.ticket());
            } catch (IllegalStateException released) {
                // A stream is released only when its work is done, so there is nothing to wait for.
            }
        }
        queued(Native.streamMark(stream.handle));
        return true;
    }

    @Override
    boolean complete(@Nullable Failure streamFailure) {
        followed = null;
        completion.end(streamFailure);
        if (release != null) {
            release.dispatch();
        }
        return true;
    }

    /** Work that is cancelled or fails on the host ends early. A stuck or lost stream is not worth following. */
    private static boolean mayHaveWorkAhead(Completion work) {
        Failure reason = work.failure();
        Kind kind = reason == null ? null : reason.exception().getKind();
        return !work.isDone() || (kind != null && kind != Kind.TIMEOUT && kind != Kind.DEVICE_LOST);
    }
}
