package dev.cortado.internal.models;

import static dev.cortado.internal.models.AbstractMemorySegmentImplModel.checkAccess;
import static dev.cortado.internal.models.AbstractMemorySegmentImplModel.memoryOf;

/** A copy as one loop, where the JDK has a case for each size. */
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

    private static native void checkNonNegativeIndex(String owner, long value, String name);
}
