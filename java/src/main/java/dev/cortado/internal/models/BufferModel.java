package dev.cortado.internal.models;

import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** A direct buffer's field {@code segment} holds its region, unless the work has made the buffer from a segment. */
final class BufferModel {
    private BufferModel() {}

    public static @Nullable Object session(Buffer buffer) {
        Object segment = segment(buffer);
        if (Translation.isRegion(segment)) {
            return segment;
        }
        return segment == null ? null : AbstractMemorySegmentImplModel.sessionImpl(segment);
    }

    /** As JDK 17 names it. */
    public static @Nullable Object scope(Buffer buffer) {
        return session(buffer);
    }

    /** An arena is checked at submit, and then held open. */
    public static void checkSession(Buffer buffer) {}

    public static void checkScope(Buffer buffer) {}

    /** The JDK raises this to 0, against races. That would hide the count of a loop over records. */
    public static int remaining(Buffer buffer) {
        return buffer.limit() - buffer.position();
    }

    static native long address(Buffer buffer);

    static native @Nullable Object base(Buffer buffer);

    private static native @Nullable Object segment(Buffer buffer);
}
