package dev.cortado.internal.runtime.memory;

import dev.cortado.internal.compile.Primitive;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** What every kind of buffer can do, and {@link Buffer} does not declare. */
final class Buffers {
    private Buffers() {}

    /** Returns whether elements in this order have the bytes that they have on the device. Any byte but 0 is true. */
    static boolean isPlain(Primitive elements, ByteOrder order) {
        return elements == Primitive.BYTE || (elements != Primitive.BOOLEAN && order.equals(ByteOrder.nativeOrder()));
    }

    static ByteOrder orderOf(Buffer buffer) {
        if (buffer instanceof ByteBuffer bytes) {
            return bytes.order();
        } else if (buffer instanceof CharBuffer chars) {
            return chars.order();
        } else if (buffer instanceof ShortBuffer shorts) {
            return shorts.order();
        } else if (buffer instanceof IntBuffer ints) {
            return ints.order();
        } else if (buffer instanceof LongBuffer longs) {
            return longs.order();
        }
        return buffer instanceof FloatBuffer floats ? floats.order() : ((DoubleBuffer) buffer).order();
    }

    /** Returns a buffer of such elements, or of bytes for booleans. It sets the order of a buffer of bytes. */
    static Buffer view(Buffer buffer, Primitive elements, ByteOrder order) {
        if (!(buffer instanceof ByteBuffer bytes)) {
            return buffer;
        }
        bytes.order(order);
        return switch (elements) {
            case BOOLEAN, BYTE -> bytes;
            case CHAR -> bytes.asCharBuffer();
            case SHORT -> bytes.asShortBuffer();
            case INT -> bytes.asIntBuffer();
            case LONG -> bytes.asLongBuffer();
            case FLOAT -> bytes.asFloatBuffer();
            case DOUBLE -> bytes.asDoubleBuffer();
        };
    }

    /** Copies between such a view from {@code at} on, and an array from {@code index} on. */
    static void copy(Buffer view, int at, Object array, int index, int count, boolean toArray) {
        if (toArray) {
            get(view, at, array, index, count);
        } else {
            put(view, at, array, index, count);
        }
    }

    private static void get(Buffer view, int at, Object array, int index, int count) {
        switch (Primitive.ofArray(array.getClass())) {
            case BOOLEAN -> {
                for (int i = 0; i < count; i++) {
                    ((boolean[]) array)[index + i] = ((ByteBuffer) view).get(at + i) != 0;
                }
            }
            case BYTE -> ((ByteBuffer) view).get(at, (byte[]) array, index, count);
            case CHAR -> ((CharBuffer) view).get(at, (char[]) array, index, count);
            case SHORT -> ((ShortBuffer) view).get(at, (short[]) array, index, count);
            case INT -> ((IntBuffer) view).get(at, (int[]) array, index, count);
            case LONG -> ((LongBuffer) view).get(at, (long[]) array, index, count);
            case FLOAT -> ((FloatBuffer) view).get(at, (float[]) array, index, count);
            case DOUBLE -> ((DoubleBuffer) view).get(at, (double[]) array, index, count);
        }
    }

    private static void put(Buffer view, int at, Object array, int index, int count) {
        switch (Primitive.ofArray(array.getClass())) {
            case BOOLEAN -> {
                for (int i = 0; i < count; i++) {
                    ((ByteBuffer) view).put(at + i, (byte) (((boolean[]) array)[index + i] ? 1 : 0));
                }
            }
            case BYTE -> ((ByteBuffer) view).put(at, (byte[]) array, index, count);
            case CHAR -> ((CharBuffer) view).put(at, (char[]) array, index, count);
            case SHORT -> ((ShortBuffer) view).put(at, (short[]) array, index, count);
            case INT -> ((IntBuffer) view).put(at, (int[]) array, index, count);
            case LONG -> ((LongBuffer) view).put(at, (long[]) array, index, count);
            case FLOAT -> ((FloatBuffer) view).put(at, (float[]) array, index, count);
            case DOUBLE -> ((DoubleBuffer) view).put(at, (double[]) array, index, count);
        }
    }
}
