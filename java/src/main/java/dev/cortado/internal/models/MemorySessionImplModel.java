package dev.cortado.internal.models;

import org.jspecify.annotations.Nullable;

/** Memory on the heap is always accessible, and needs no session. */
final class MemorySessionImplModel {
    private MemorySessionImplModel() {}

    public static @Nullable Object createHeap(Object owner) {
        return null;
    }
}
