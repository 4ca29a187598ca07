package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import java.nio.Buffer;
import java.util.List;

/**
 * Keeps an arena open, as the JDK's asynchronous channels do during a transfer: closing it meanwhile throws {@link
 * IllegalStateException}. Only the outermost call reaches the JDK, so workers can copy a confined arena's memory while
 * its own thread's call holds it.
 */
final class ArenaLock {
    private static final FieldAccess SEGMENT_OF_BUFFER = new FieldAccess(Buffer.class, "segment");

    private static volatile boolean isSupported;

    private final Object scope;
    private int holds;

    private ArenaLock(Object scope) {
        this.scope = scope;
    }

    /** Returns none for a buffer that only the collector frees. */
    static List<ArenaLock> of(Buffer direct) {
        Object segment = SEGMENT_OF_BUFFER.get(direct);
        return segment == null ? List.of() : ofSegment(segment);
    }

    /** Throws the JDK's exception unless this thread may use the segment now. */
    static List<ArenaLock> ofSegment(Object segment) {
        if (!Segments.isSegment(segment)) {
            throw unsupported();
        }
        ArenaLock lock = new ArenaLock(Segments.scope(segment));
        // A model has hundreds of segments, and the calls through JNI take far longer than the public test.
        if (!isSupported || !Segments.isUsable(segment)) {
            try {
                lock.acquire();
                lock.release();
            } catch (NoSuchMethodError e) {
                throw unsupported();
            }
            isSupported = true;
        }
        return List.of(lock);
    }

    /** Acquires all or none. */
    static void acquire(List<ArenaLock> locks) {
        int acquired = 0;
        try {
            for (; acquired < locks.size(); acquired++) {
                locks.get(acquired).acquire();
            }
        } catch (RuntimeException | Error e) {
            release(locks, acquired);
            throw e;
        }
    }

    /** Releases the first {@code count}, and allocates nothing. */
    static void release(List<ArenaLock> locks, int count) {
        for (int at = 0; at < count; at++) {
            locks.get(at).release();
        }
    }

    boolean isCloseable() {
        return canBeClosed(scope);
    }

    private synchronized void acquire() {
        if (holds == 0) {
            hold(scope, true);
        }
        holds++;
    }

    private synchronized void release() {
        if (--holds == 0) {
            hold(scope, false);
        }
    }

    private static Refusal unsupported() {
        return new Refusal(
                Reason.UNSUPPORTED,
                "MemorySegment",
                "this JVM gives no way to keep a segment's memory from being freed while it is copied. Use Java 22 or"
                        + " later, or a buffer from ByteBuffer.allocateDirect or FileChannel.map.");
    }

    private static native void hold(Object scope, boolean acquires);

    private static native boolean canBeClosed(Object scope);
}
