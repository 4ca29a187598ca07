package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The primitive types, and their values as raw bits. */
public enum Primitive {
    BOOLEAN(boolean.class, Boolean.class, 1),
    BYTE(byte.class, Byte.class, 1),
    CHAR(char.class, Character.class, 2),
    SHORT(short.class, Short.class, 2),
    INT(int.class, Integer.class, 4),
    LONG(long.class, Long.class, 8),
    FLOAT(float.class, Float.class, 4),
    DOUBLE(double.class, Double.class, 8);

    private static final long LOW_HALF = 0xFFFF_FFFFL;
    private static final List<Primitive> ALL = List.of(values());

    final Class<?> type;
    final Class<?> box;
    private final Class<?> arrayType;
    private final int bytes;

    Primitive(Class<?> type, Class<?> box, int bytes) {
        this.type = type;
        this.box = box;
        this.bytes = bytes;
        arrayType = type.arrayType();
    }

    /** Returns the primitive that the native library knows by this number. */
    public static Primitive ofCode(long code) {
        return ALL.get((int) code);
    }

    /** Returns the element type of a one-dimensional array, and throws for any other class. */
    public static Primitive ofArray(Class<?> arrayType) {
        for (Primitive primitive : ALL) {
            if (primitive.arrayType == arrayType) {
                return primitive;
            }
        }
        throw new IllegalArgumentException(arrayType.getTypeName() + " is not a primitive array type");
    }

    /** Returns the primitive that a class is, or is the box of. */
    static @Nullable Primitive of(Class<?> type) {
        for (Primitive primitive : ALL) {
            if (primitive.type == type || primitive.box == type) {
                return primitive;
            }
        }
        return null;
    }

    /** Returns the primitive in an array of any rank, or null for any other class. */
    public static @Nullable Primitive within(Class<?> array) {
        Class<?> component = array.getComponentType();
        if (component == null) {
            return null;
        }
        return component.isPrimitive() ? of(component) : within(component);
    }

    /** Returns the rank of an array of primitives, and 0 for any other class. */
    static int rank(Class<?> type) {
        return within(type) == null ? 0 : type.getName().lastIndexOf('[') + 1;
    }

    /** Returns the size of one element. */
    public int bytes() {
        return bytes;
    }

    /** Returns a one-dimensional array of zeros. */
    public Object newArray(int length) {
        return Array.newInstance(type, length);
    }

    /** Returns the class of a one-dimensional array. */
    public Class<?> arrayType() {
        return arrayType;
    }

    /** Copies a one-dimensional array of any primitive type. */
    public static Object copyOf(Object array) {
        int length = Array.getLength(array);
        Object copy = ofArray(array.getClass()).newArray(length);
        System.arraycopy(array, 0, copy, 0, length);
        return copy;
    }

    /** Fills {@code array} from the start of {@code from}. */
    public static void read(ByteBuffer from, Object array) {
        switch (ofArray(array.getClass())) {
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
    public static void write(Object array, ByteBuffer to) {
        switch (ofArray(array.getClass())) {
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

    Class<?> arrayType(int rank) {
        return rank == 0 ? type : arrayType(rank - 1).arrayType();
    }

    /** Returns an element as {@link #bits} would give it. */
    long load(Object array, int at) {
        return switch (this) {
            case BOOLEAN -> ((boolean[]) array)[at] ? 1 : 0;
            case BYTE -> ((byte[]) array)[at] & LOW_HALF;
            case CHAR -> ((char[]) array)[at];
            case SHORT -> ((short[]) array)[at] & LOW_HALF;
            case INT -> ((int[]) array)[at] & LOW_HALF;
            case LONG -> ((long[]) array)[at];
            case FLOAT -> Float.floatToRawIntBits(((float[]) array)[at]) & LOW_HALF;
            case DOUBLE -> Double.doubleToRawLongBits(((double[]) array)[at]);
        };
    }

    void store(Object array, int at, long bits) {
        switch (this) {
            case BOOLEAN -> ((boolean[]) array)[at] = (int) bits != 0;
            case BYTE -> ((byte[]) array)[at] = (byte) bits;
            case CHAR -> ((char[]) array)[at] = (char) bits;
            case SHORT -> ((short[]) array)[at] = (short) bits;
            case INT -> ((int[]) array)[at] = (int) bits;
            case LONG -> ((long[]) array)[at] = bits;
            case FLOAT -> ((float[]) array)[at] = Float.intBitsToFloat((int) bits);
            case DOUBLE -> ((double[]) array)[at] = Double.longBitsToDouble(bits);
        }
    }

    long bits(Object boxed) {
        return switch (this) {
            case BOOLEAN -> (Boolean) boxed ? 1 : 0;
            case CHAR -> (Character) boxed;
            case BYTE, SHORT, INT -> ((Number) boxed).intValue() & LOW_HALF;
            case LONG -> (Long) boxed;
            case FLOAT -> Float.floatToRawIntBits((Float) boxed) & LOW_HALF;
            case DOUBLE -> Double.doubleToRawLongBits((Double) boxed);
        };
    }

    Object boxed(long bits) {
        return switch (this) {
            case BOOLEAN -> (int) bits != 0;
            case BYTE -> (byte) bits;
            case CHAR -> (char) bits;
            case SHORT -> (short) bits;
            case INT -> (int) bits;
            case LONG -> bits;
            case FLOAT -> Float.intBitsToFloat((int) bits);
            case DOUBLE -> Double.longBitsToDouble(bits);
        };
    }
}
