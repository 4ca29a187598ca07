package dev.cortado.internal.models;

import java.nio.Buffer;
import java.nio.ByteOrder;
import java.util.Spliterator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The accessors of {@code MemorySegment}, with the JDK's own checks and without its handles. */
final class AbstractMemorySegmentImplModel {
    private AbstractMemorySegmentImplModel() {}

    public static byte getAsByte(Object segment, Object layout, long offset) {
        return at(segment, layout, offset, true).getByte();
    }

    public static void set(Object segment, Object layout, long offset, byte value) {
        at(segment, layout, offset, false).putByte(value);
    }

    public static byte getAtIndexAsByte(Object segment, Object layout, long index) {
        return getAsByte(segment, layout, offsetOf(layout, index));
    }

    public static void setAtIndex(Object segment, Object layout, long index, byte value) {
        set(segment, layout, offsetOf(layout, index), value);
    }

    public static short getAsShort(Object segment, Object layout, long offset) {
        return at(segment, layout, offset, true).getShort();
    }

    public static void set(Object segment, Object layout, long offset, short value) {
        at(segment, layout, offset, false).putShort(value);
    }

    public static short getAtIndexAsShort(Object segment, Object layout, long index) {
        return getAsShort(segment, layout, offsetOf(layout, index));
    }

    public static void setAtIndex(Object segment, Object layout, long index, short value) {
        set(segment, layout, offsetOf(layout, index), value);
    }

    public static char getAsChar(Object segment, Object layout, long offset) {
        return (char) at(segment, layout, offset, true).getShort();
    }

    public static void set(Object segment, Object layout, long offset, char value) {
        at(segment, layout, offset, false).putShort((short) value);
    }

    public static char getAtIndexAsChar(Object segment, Object layout, long index) {
        return getAsChar(segment, layout, offsetOf(layout, index));
    }

    public static void setAtIndex(Object segment, Object layout, long index, char value) {
        set(segment, layout, offsetOf(layout, index), value);
    }

    public static int getAsInt(Object segment, Object layout, long offset) {
        return at(segment, layout, offset, true).getInt();
    }

    public static void set(Object segment, Object layout, long offset, int value) {
        at(segment, layout, offset, false).putInt(value);
    }

    public static int getAtIndexAsInt(Object segment, Object layout, long index) {
        return getAsInt(segment, layout, offsetOf(layout, index));
    }

    public static void setAtIndex(Object segment, Object layout, long index, int value) {
        set(segment, layout, offsetOf(layout, index), value);
    }

    public static long getAsLong(Object segment, Object layout, long offset) {
        return at(segment, layout, offset, true).getLong();
    }

    public static void set(Object segment, Object layout, long offset, long value) {
        at(segment, layout, offset, false).putLong(value);
    }

    public static long getAtIndexAsLong(Object segment, Object layout, long index) {
        return getAsLong(segment, layout, offsetOf(layout, index));
    }

    public static void setAtIndex(Object segment, Object layout, long index, long value) {
        set(segment, layout, offsetOf(layout, index), value);
    }

    public static float getAsFloat(Object segment, Object layout, long offset) {
        return Float.intBitsToFloat(at(segment, layout, offset, true).getInt());
    }

    public static void set(Object segment, Object layout, long offset, float value) {
        at(segment, layout, offset, false).putInt(Float.floatToRawIntBits(value));
    }

    public static float getAtIndexAsFloat(Object segment, Object layout, long index) {
        return getAsFloat(segment, layout, offsetOf(layout, index));
    }

    public static void setAtIndex(Object segment, Object layout, long index, float value) {
        set(segment, layout, offsetOf(layout, index), value);
    }

    public static double getAsDouble(Object segment, Object layout, long offset) {
        return Double.longBitsToDouble(at(segment, layout, offset, true).getLong());
    }

    public static void set(Object segment, Object layout, long offset, double value) {
        at(segment, layout, offset, false).putLong(Double.doubleToRawLongBits(value));
    }

    public static double getAtIndexAsDouble(Object segment, Object layout, long index) {
        return getAsDouble(segment, layout, offsetOf(layout, index));
    }

    public static void setAtIndex(Object segment, Object layout, long index, double value) {
        set(segment, layout, offsetOf(layout, index), value);
    }

    public static boolean getAsBoolean(Object segment, Object layout, long offset) {
        return at(segment, layout, offset, true).getByte() != 0;
    }

    public static void set(Object segment, Object layout, long offset, boolean value) {
        at(segment, layout, offset, false).putByte((byte) (value ? 1 : 0));
    }

    public static boolean getAtIndexAsBoolean(Object segment, Object layout, long index) {
        return getAsBoolean(segment, layout, offsetOf(layout, index));
    }

    public static void setAtIndex(Object segment, Object layout, long index, boolean value) {
        set(segment, layout, offsetOf(layout, index), value);
    }

    public static Object fill(Object segment, byte value) {
        checkAccess(segment, 0, 0, false);
        Copies.fill(memoryOf(segment, 0), byteSize(segment), value);
        return segment;
    }

    /** Up to JDK 23. It gives the complement of how many bytes it leaves to its caller, if none differs. */
    public static long vectorizedMismatchLargeForBytes(
            Object firstScope, Object secondScope, Object first, long from, Object second, long to, long bytes) {
        return Copies.mismatch(Pointer.of(firstScope, first, from), Pointer.of(secondScope, second, to), bytes);
    }

    public static Stream<Object> elements(Object segment, Object layout) {
        long size = byteSize(layout);
        long count = spliterator(segment, layout).estimateSize();
        return LongStream.range(0, count).mapToObj(at -> asSliceNoCheck(segment, at * size, size));
    }

    @SuppressWarnings("DoNotCallSuggester")
    public static Object scope(Object segment) {
        throw Translation.unsupported("in work, whose arenas are checked at submit");
    }

    public static @Nullable Object bufferScope(Buffer buffer) {
        return BufferModel.session(buffer);
    }

    static Pointer memoryOf(Object segment, long offset) {
        return Pointer.of(sessionImpl(segment), unsafeGetBase(segment), unsafeGetOffset(segment) + offset);
    }

    private static Pointer at(Object segment, Object layout, long offset, boolean onlyReads) {
        Pointer place = memoryOf(segment, offset);
        long alignment = byteAlignment(layout);
        if (Translation.declares(segment, "checkEnclosingLayout(")) {
            checkEnclosingLayout(segment, offset, layout, onlyReads);
        } else {
            checkAccess(segment, offset, byteSize(layout), onlyReads);
            if (((place.address() | maxAlignMask(segment)) & (alignment - 1)) != 0) {
                throw new IllegalArgumentException(
                        "Misaligned access at address: 0x" + Long.toHexString(place.address()));
            }
        }
        return new Pointer(place.memory(), place.address(), alignment, order(layout) == ByteOrder.BIG_ENDIAN);
    }

    private static long offsetOf(Object layout, long index) {
        if (byteAlignment(layout) > byteSize(layout)) {
            throw new IllegalArgumentException("Layout alignment greater than its size");
        }
        return index * byteSize(layout);
    }

    static native @Nullable Object sessionImpl(Object segment);

    static native void checkAccess(Object segment, long offset, long size, boolean onlyReads);

    private static native void checkEnclosingLayout(Object segment, long offset, Object layout, boolean onlyReads);

    private static native @Nullable Object unsafeGetBase(Object segment);

    private static native Spliterator<?> spliterator(Object segment, Object layout);

    private static native Object asSliceNoCheck(Object segment, long offset, long size);

    private static native long unsafeGetOffset(Object segment);

    private static native long maxAlignMask(Object segment);

    private static native long byteSize(Object segmentOrLayout);

    private static native long byteAlignment(Object layout);

    private static native ByteOrder order(Object layout);
}
