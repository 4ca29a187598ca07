package dev.cortado.internal.models;

import static dev.cortado.internal.models.AbstractMemorySegmentImplModel.checkAccess;
import static dev.cortado.internal.models.AbstractMemorySegmentImplModel.memoryOf;

/** A copy or a comparison as one loop, where the JDK has a case for each size. */
final class SegmentBulkOperationsModel {
    private SegmentBulkOperationsModel() {}

    public static void copy(Object source, long from, Object target, long to, long size) {
        if (size < 0) {
            checkNonNegativeIndex("jdk/internal/foreign/Utils", size, "size");
        }
        checkAccess(source, from, size, true);
        checkAccess(target, to, size, false);
        Copies.copy(memoryOf(source, from), memoryOf(target, to), size);
    }

    /** The JDK's own would take what {@code vectorizedMismatch} leaves to its caller for a few bytes. */
    public static long mismatch(Object first, long from, long end, Object second, long otherFrom, long otherEnd) {
        checkAccess(first, from, end - from, true);
        checkAccess(second, otherFrom, otherEnd - otherFrom, true);
        long common = Math.min(end - from, otherEnd - otherFrom);
        long found = Copies.mismatch(memoryOf(first, from), memoryOf(second, otherFrom), common);
        return found >= 0 || end - from == otherEnd - otherFrom ? found : common;
    }

    private static native void checkNonNegativeIndex(String owner, long value, String name);
}
