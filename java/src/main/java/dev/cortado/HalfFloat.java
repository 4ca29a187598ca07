package dev.cortado;

import org.jspecify.annotations.Nullable;

/**
 * An IEEE 754 number of 16 bits. On the device it is a value in a register, and an array of them from
 * {@link KernelContext} takes two bytes an element. Keep large data in {@code short[]}; see {@link SmallFloats}.
 */
public final class HalfFloat {
    private final short bits;

    /** Makes the half nearest to {@code value}. */
    public HalfFloat(float value) {
        this(SmallFloats.toFP16(value));
    }

    /** Makes the half that has these bits. */
    public HalfFloat(short bits) {
        this.bits = bits;
    }

    /** Returns the bits. */
    public short getHalfFloatValue() {
        return bits;
    }

    /** Returns the value, exactly. */
    public float getFloat32() {
        return SmallFloats.fromFP16(bits);
    }

    /** Returns the sum, correctly rounded. */
    public static HalfFloat add(HalfFloat a, HalfFloat b) {
        return new HalfFloat(a.getFloat32() + b.getFloat32());
    }

    /** Returns the difference, correctly rounded. */
    public static HalfFloat sub(HalfFloat a, HalfFloat b) {
        return new HalfFloat(a.getFloat32() - b.getFloat32());
    }

    /** Returns the product, correctly rounded. */
    public static HalfFloat mult(HalfFloat a, HalfFloat b) {
        return new HalfFloat(a.getFloat32() * b.getFloat32());
    }

    /** Returns the quotient, correctly rounded. */
    public static HalfFloat div(HalfFloat a, HalfFloat b) {
        return new HalfFloat(a.getFloat32() / b.getFloat32());
    }

    /** Compares the bits. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof HalfFloat half && half.bits == bits;
    }

    @Override
    public int hashCode() {
        return bits;
    }

    @Override
    public String toString() {
        return Float.toString(getFloat32());
    }
}
