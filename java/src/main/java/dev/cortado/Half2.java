package dev.cortado;

import org.jspecify.annotations.Nullable;

/** Two {@link HalfFloat}s in one 32-bit word, x in the low half. Arithmetic works on each separately. */
public final class Half2 {
    private final int bits;

    /** Packs two halves. */
    public Half2(HalfFloat x, HalfFloat y) {
        this((x.getHalfFloatValue() & 0xffff) | (y.getHalfFloatValue() << 16));
    }

    private Half2(int bits) {
        this.bits = bits;
    }

    /** Returns the halves nearest to two floats. */
    public static Half2 fromFloats(float x, float y) {
        return new Half2(new HalfFloat(x), new HalfFloat(y));
    }

    /** Returns the pair that a word holds. */
    public static Half2 fromBits(int bits) {
        return new Half2(bits);
    }

    /** Returns the word, which is also how a tensor-core tile holds two neighbours. */
    public int toBits() {
        return bits;
    }

    /** Returns the low half. */
    public HalfFloat getX() {
        return new HalfFloat((short) bits);
    }

    /** Returns the high half. */
    public HalfFloat getY() {
        return new HalfFloat((short) (bits >> 16));
    }

    /** Returns the two sums, correctly rounded. */
    public static Half2 add(Half2 a, Half2 b) {
        return new Half2(HalfFloat.add(a.getX(), b.getX()), HalfFloat.add(a.getY(), b.getY()));
    }

    /** Returns the two differences, correctly rounded. */
    public static Half2 sub(Half2 a, Half2 b) {
        return new Half2(HalfFloat.sub(a.getX(), b.getX()), HalfFloat.sub(a.getY(), b.getY()));
    }

    /** Returns the two products, correctly rounded. */
    public static Half2 mult(Half2 a, Half2 b) {
        return new Half2(HalfFloat.mult(a.getX(), b.getX()), HalfFloat.mult(a.getY(), b.getY()));
    }

    /** Returns the two quotients, correctly rounded. */
    public static Half2 div(Half2 a, Half2 b) {
        return new Half2(HalfFloat.div(a.getX(), b.getX()), HalfFloat.div(a.getY(), b.getY()));
    }

    /** Compares the bits. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Half2 pair && pair.bits == bits;
    }

    @Override
    public int hashCode() {
        return bits;
    }

    @Override
    public String toString() {
        return "(" + getX() + ", " + getY() + ")";
    }
}
