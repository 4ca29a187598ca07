package dev.cortado.internal.compile;

import org.jspecify.annotations.Nullable;

/** The primitive types, in the order of the IR's element types, and their values as raw bits. */
enum Primitive {
    BOOLEAN(boolean.class, Boolean.class),
    BYTE(byte.class, Byte.class),
    CHAR(char.class, Character.class),
    SHORT(short.class, Short.class),
    INT(int.class, Integer.class),
    LONG(long.class, Long.class),
    FLOAT(float.class, Float.class),
    DOUBLE(double.class, Double.class);

    private static final long LOW_HALF = 0xFFFF_FFFFL;

    final Class<?> type;
    final Class<?> box;

    Primitive(Class<?> type, Class<?> box) {
        this.type = type;
        this.box = box;
    }

    /** Returns the primitive that a class is, or is the box of. */
    static @Nullable Primitive of(Class<?> type) {
        for (Primitive primitive : values()) {
            if (primitive.type == type || primitive.box == type) {
                return primitive;
            }
        }
        return null;
    }

    /** Returns the primitive in an array of any rank, or null for any other class. */
    static @Nullable Primitive within(Class<?> array) {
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

    Class<?> arrayType(int rank) {
        return rank == 0 ? type : arrayType(rank - 1).arrayType();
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
