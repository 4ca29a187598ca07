package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.floats;
import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;

import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** The methods of Math and of the boxes that have one right answer. */
class ExactMathTest extends DeviceTest {
    private static final int COUNT = Edges.PAIRS;

    private final int[] a = Edges.leftInts();
    private final int[] b = Edges.rightInts();
    private final long[] p = Edges.leftLongs();
    private final long[] q = Edges.rightLongs();
    private final float[] f = Edges.leftFloats();
    private final float[] g = Edges.rightFloats();
    private final double[] x = Edges.leftDoubles();
    private final double[] y = Edges.rightDoubles();

    @Test
    void minAndMaxOrderZerosAndKeepNan() {
        same(() -> ints(COUNT, i -> Math.min(a[i], b[i]) * 3 + Math.max(a[i], b[i])));
        same(() -> longs(COUNT, i -> Math.min(p[i], q[i]) * 3 + Math.max(p[i], q[i])));
        same(() -> floats(COUNT, i -> Math.min(f[i], g[i])));
        same(() -> floats(COUNT, i -> Math.max(f[i], g[i])));
        same(() -> doubles(COUNT, i -> Math.min(x[i], y[i])));
        same(() -> doubles(COUNT, i -> Math.max(x[i], y[i])));
    }

    @Test
    void signs() {
        same(() -> longs(COUNT, i -> Math.abs(a[i]) + Math.abs(q[i]) + Integer.signum(b[i]) + 3 * Long.signum(p[i])));
        same(() -> floats(COUNT, i -> Math.abs(f[i]) * Math.signum(g[i])));
        same(() -> doubles(COUNT, i -> Math.abs(x[i]) * Math.signum(y[i])));
        same(() -> floats(COUNT, i -> g[i] == g[i] ? Math.copySign(f[i], g[i]) : 0));
        same(() -> doubles(COUNT, i -> y[i] == y[i] ? Math.copySign(x[i], y[i]) : 0));
    }

    @Test
    void rounding() {
        same(() -> doubles(COUNT, i -> Math.floor(y[i])));
        same(() -> doubles(COUNT, i -> Math.ceil(y[i])));
        same(() -> doubles(COUNT, i -> Math.rint(y[i])));
        same(() -> longs(COUNT, i -> Math.round(y[i])));
        same(() -> ints(COUNT, i -> Math.round(g[i])));
        same(() -> floats(COUNT, i -> (float) Math.floor(g[i])));
    }

    @Test
    void correctlyRoundedFunctions() {
        same(() -> doubles(COUNT, i -> Math.sqrt(y[i])));
        same(() -> floats(COUNT, i -> (float) Math.sqrt(g[i])));
        same(() -> floats(COUNT, i -> Math.fma(f[i], g[i], -f[i])));
        same(() -> doubles(COUNT, i -> Math.fma(x[i], y[i], -x[i])));
        same(() -> doubles(COUNT, i -> Math.IEEEremainder(x[i], y[i])));
        same(() -> doubles(COUNT, i -> Math.toRadians(x[i]) + Math.toDegrees(y[i])));
    }

    @Test
    void neighboursAndExponents() {
        same(() -> doubles(COUNT, i -> Math.nextAfter(x[i], y[i])));
        same(() -> floats(COUNT, i -> Math.nextAfter(f[i], y[i])));
        same(() -> doubles(COUNT, i -> Math.ulp(y[i])));
        same(() -> doubles(COUNT, i -> i < COUNT / 2 ? Math.nextUp(y[i]) : Math.nextDown(y[i])));
        same(() -> floats(COUNT, i -> Math.ulp(g[i])));
        same(() -> floats(COUNT, i -> i < COUNT / 2 ? Math.nextUp(g[i]) : Math.nextDown(g[i])));
        same(() -> ints(COUNT, i -> Math.getExponent(f[i]) * 4096 + Math.getExponent(y[i])));
        same(() -> doubles(COUNT, i -> Math.scalb(x[i], b[i])));
        same(() -> floats(COUNT, i -> Math.scalb(f[i], b[i])));
    }

    @Test
    void flooredAndUnsignedDivision() {
        same(() -> ints(COUNT, i -> b[i] == 0 ? 0 : Math.floorDiv(a[i], b[i]) * 31 + Math.floorMod(a[i], b[i])));
        same(() -> longs(COUNT, i -> q[i] == 0 ? 0 : Math.floorDiv(p[i], q[i]) * 31 + Math.floorMod(p[i], q[i])));
        same(() -> ints(COUNT, i -> b[i] == 0 ? 0 : Integer.divideUnsigned(a[i], b[i])));
        same(() -> ints(COUNT, i -> b[i] == 0 ? 0 : Integer.remainderUnsigned(a[i], b[i])));
        same(() -> longs(COUNT, i -> q[i] == 0 ? 0 : Long.divideUnsigned(p[i], q[i])));
        same(() -> longs(COUNT, i -> q[i] == 0 ? 0 : Long.remainderUnsigned(p[i], q[i])));
    }

    @Test
    void wideProducts() {
        same(() -> longs(COUNT, i -> Math.multiplyHigh(p[i], q[i])));
        same(() -> longs(COUNT, i -> Math.multiplyFull(a[i], b[i])));
    }

    @Test
    void exactArithmeticThatFits() {
        same(() -> ints(COUNT, i -> Math.addExact(a[i] / 2, Math.multiplyExact((short) a[i], (byte) b[i]))));
        same(() -> longs(COUNT, i -> Math.subtractExact(p[i] / 4, Math.multiplyExact((long) a[i], b[i]))));
    }

    @Test
    void exactArithmeticThatOverflows() {
        sameFault(ArithmeticException.class, () -> ints(COUNT, i -> Math.addExact(a[i], b[i])));
        sameFault(ArithmeticException.class, () -> longs(COUNT, i -> Math.multiplyExact(p[i], q[i])));
        sameFault(ArithmeticException.class, () -> ints(COUNT, i -> Math.toIntExact(q[i])));
        sameFault(ArithmeticException.class, () -> ints(COUNT, i -> Math.negateExact(b[i])));
        sameFault(ArithmeticException.class, () -> ints(COUNT, i -> Math.absExact(b[i])));
    }

    @Test
    void bitsOfInts() {
        same(() -> ints(COUNT, i -> Integer.bitCount(a[i]) + 64 * Integer.numberOfLeadingZeros(b[i])));
        same(() -> ints(COUNT, i -> Integer.numberOfTrailingZeros(a[i]) + Integer.highestOneBit(b[i])));
        same(() -> ints(COUNT, i -> Integer.reverse(a[i]) ^ Integer.reverseBytes(b[i]) + Integer.lowestOneBit(a[i])));
        same(() -> ints(COUNT, i -> Integer.rotateLeft(a[i], b[i]) + 3 * Integer.rotateRight(a[i], b[i])));
        same(() -> ints(COUNT, i -> Short.reverseBytes((short) a[i]) + Character.reverseBytes((char) b[i])));
    }

    @Test
    void bitsOfLongs() {
        same(() -> ints(COUNT, i -> Long.bitCount(p[i]) + 128 * Long.numberOfLeadingZeros(q[i])));
        same(() -> longs(COUNT, i -> Long.numberOfTrailingZeros(p[i]) + Long.highestOneBit(q[i])));
        same(() -> longs(COUNT, i -> Long.reverse(p[i]) ^ Long.reverseBytes(q[i]) + Long.lowestOneBit(p[i])));
        same(() -> longs(COUNT, i -> Long.rotateLeft(p[i], b[i]) + 3 * Long.rotateRight(p[i], b[i])));
    }

    @Test
    void bitsOfFloatsAndDoubles() {
        same(() -> ints(COUNT, i -> Float.floatToIntBits(f[i] * g[i]) + Float.floatToRawIntBits(g[i])));
        same(() -> longs(COUNT, i -> Double.doubleToLongBits(x[i] * y[i]) + Double.doubleToRawLongBits(y[i])));
        same(() -> floats(COUNT, i -> Float.intBitsToFloat(b[i])));
        same(() -> doubles(COUNT, i -> Double.longBitsToDouble(q[i])));
        same(() -> ints(COUNT, i -> Float.isNaN(f[i]) ? 1 : Double.isInfinite(y[i]) ? 2 : 3));
        same(() -> ints(COUNT, i -> Double.isNaN(x[i]) ? 1 : Float.isFinite(g[i]) ? 2 : 3));
    }

    @Test
    void comparisonsAndHashes() {
        same(() -> ints(COUNT, i -> Integer.compare(a[i], b[i]) + 3 * Integer.compareUnsigned(a[i], b[i])));
        same(() -> ints(COUNT, i -> Long.compare(p[i], q[i]) + 3 * Long.compareUnsigned(p[i], q[i])));
        same(() -> ints(COUNT, i -> Float.compare(f[i], g[i]) + 3 * Double.compare(x[i], y[i])));
        same(() -> longs(COUNT, i -> Long.hashCode(p[i]) + Double.hashCode(y[i]) + Integer.toUnsignedLong(a[i])));
    }
}
