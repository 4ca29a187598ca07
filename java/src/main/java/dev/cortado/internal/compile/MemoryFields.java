package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import dev.cortado.internal.Failures;
import java.nio.Buffer;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The fields of the JDK's buffers, segments and layouts that are not read as others are. */
final class MemoryFields {
    private static final String FOREIGN = "jdk.internal.foreign.";
    private static final String SEGMENT = FOREIGN + "AbstractMemorySegmentImpl";
    private static final String NATIVE_SEGMENT = FOREIGN + "NativeMemorySegmentImpl";
    private static final Set<String> ADDRESSES =
            Set.of("java.nio.Buffer.address", NATIVE_SEGMENT + ".min", FOREIGN + "HeapMemorySegmentImpl.offset");

    /** Up to this size, no sum of addresses and sizes overflows. */
    private static final long MOST_BYTES = 1L << 45;

    private MemoryFields() {}

    /** Returns where a field's value comes from instead, or null if it is read. */
    static @Nullable InputSource standIn(int object, Class<?> owner, String name) {
        if ((owner == Buffer.class && name.equals("segment"))
                || (owner.getName().equals(SEGMENT) && name.equals("scope"))) {
            return new InputSource.Memory(object);
        }
        // These only keep memory alive. Following them would make a slice's whole parent an argument.
        boolean isOwner = Buffer.class.isAssignableFrom(owner) && (name.equals("att") || name.equals("cleaner"));
        return isOwner ? new InputSource.Withheld() : null;
    }

    /** Returns null for a buffer or a segment on the heap. */
    static @Nullable OffHeap spanOf(Object holder) {
        if (!OffHeap.isNativeMemory(holder)) {
            return null;
        }
        if (!(holder instanceof Buffer) && Segments.byteSize(holder) > MOST_BYTES) {
            throw new LinkFailure(
                    Reason.TOO_LARGE,
                    "this segment claims more bytes than any memory has",
                    "Pass a slice of the size that the memory really has.");
        }
        try {
            return holder instanceof Buffer buffer ? OffHeap.of(buffer) : OffHeap.ofSegment(holder);
        } catch (RuntimeException closedOrConfined) {
            throw Failures.thrownBy("using " + holder, closedOrConfined);
        }
    }

    static boolean isAddress(FieldAccess field) {
        return ADDRESSES.contains(field.owner().getName() + "." + field.name());
    }

    /** Returns whether a primitive field is a byte order, a layout's size or the like, which is worth compiling in. */
    static boolean decidesCode(FieldAccess field) {
        String owner = field.owner().getName();
        return (Buffer.class.isAssignableFrom(field.owner()) && field.type() == boolean.class)
                || (owner.startsWith(FOREIGN) && (field.type() == boolean.class || !owner.endsWith("SegmentImpl")))
                || (owner.startsWith("java.lang.invoke.") && owner.contains("VarHandle"));
    }
}
