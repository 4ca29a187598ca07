package dev.cortado.internal.runtime;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/** The primitive array types, in the native library's order. */
enum Elements {
    BOOLEAN(boolean[].class, 1),
    BYTE(byte[].class, 1),
    CHAR(char[].class, 2),
    SHORT(short[].class, 2),
    INT(int[].class, 4),
    LONG(long[].class, 8),
    FLOAT(float[].class, 4),
    DOUBLE(double[].class, 8);

    private static final List<Elements> ALL = List.of(values());

    final Class<?> arrayType;
    final int bytes;

    Elements(Class<?> arrayType, int bytes) {
        this.arrayType = arrayType;
        this.bytes = bytes;
    }

    static Elements of(Class<?> arrayType) {
        for (Elements elements : ALL) {
            if (elements.arrayType == arrayType) {
                return elements;
            }
        }
        throw new IllegalArgumentException(arrayType.getTypeName() + " is not a primitive array type");
    }

    static Elements ofCode(long code) {
        return ALL.get((int) code);
    }

    static Object copyOf(Object array) {
        int length = Array.getLength(array);
        Object copy = of(array.getClass()).newArray(length);
        System.arraycopy(array, 0, copy, 0, length);
        return copy;
    }

    static long bytesOf(Object array) {
        return (long) Array.getLength(array) * of(array.getClass()).bytes;
    }

    Object newArray(int length) {
        return Array.newInstance(arrayType.getComponentType(), length);
    }

    /** Fills {@code array} from the start of {@code from}. */
    void read(ByteBuffer from, Object array) {
        switch (this) {
            case BOOLEAN -> {
                boolean[] flags = (boolean[]) array;
                IntStream.range(0, flags.length).forEach(i -> flags[i] = from.get(i) != 0);
            }
            case BYTE -> from.get(0, (byte[]) array);
            case CHAR -> from.asCharBuffer().get((char[]) array);
            case SHORT -> from.asShortBuffer().get((short[]) array);
            case INT -> from.asIntBuffer().get((int[]) array);
            case LONG -> from.asLongBuffer().get((long[]) array);
            case FLOAT -> from.asFloatBuffer().get((float[]) array);
            case DOUBLE -> from.asDoubleBuffer().get((double[]) array);
        }
    }

    /** Puts {@code array} at the start of {@code to}. */
    void write(Object array, ByteBuffer to) {
        switch (this) {
            case BOOLEAN -> {
                boolean[] flags = (boolean[]) array;
                IntStream.range(0, flags.length).forEach(i -> to.put(i, (byte) (flags[i] ? 1 : 0)));
            }
            case BYTE -> to.put(0, (byte[]) array);
            case CHAR -> to.asCharBuffer().put((char[]) array);
            case SHORT -> to.asShortBuffer().put((short[]) array);
            case INT -> to.asIntBuffer().put((int[]) array);
            case LONG -> to.asLongBuffer().put((long[]) array);
            case FLOAT -> to.asFloatBuffer().put((float[]) array);
            case DOUBLE -> to.asDoubleBuffer().put((double[]) array);
        }
    }
}
