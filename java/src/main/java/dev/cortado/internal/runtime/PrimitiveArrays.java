package dev.cortado.internal.runtime;

import dev.cortado.internal.compile.Primitive;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;

/** Operations on a one-dimensional array of any primitive type. */
final class PrimitiveArrays {
    private PrimitiveArrays() {}

    static Object copyOf(Object array) {
        int length = Array.getLength(array);
        Object copy = Primitive.ofArray(array.getClass()).newArray(length);
        System.arraycopy(array, 0, copy, 0, length);
        return copy;
    }

    static long bytesOf(Object array) {
        return (long) Array.getLength(array) * Primitive.ofArray(array.getClass()).bytes();
    }

    /** Fills {@code array} from the start of {@code from}. */
    static void read(ByteBuffer from, Object array) {
        switch (Primitive.ofArray(array.getClass())) {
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
    static void write(Object array, ByteBuffer to) {
        switch (Primitive.ofArray(array.getClass())) {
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
