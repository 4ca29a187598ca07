package dev.cortado.grid;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cortado.Half2;
import dev.cortado.HalfFloat;
import dev.cortado.SmallFloats;
import dev.cortado.testing.DeviceTest;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;

class SmallFloatsTest extends DeviceTest {
    private interface Narrowing {
        int apply(float value);
    }

    /** Goes through every pair of neighbours up to the largest finite number. */
    private static void assertNearestEven(int largest, int signBit, IntToDoubleFunction widen, Narrowing narrow) {
        for (int bits = 0; bits < largest; bits++) {
            float middle = (float) ((widen.applyAsDouble(bits) + widen.applyAsDouble(bits + 1)) / 2);
            assertEquals(bits, narrow.apply((float) widen.applyAsDouble(bits)));
            assertEquals(bits, narrow.apply(Math.nextDown(middle)));
            assertEquals(bits + bits % 2, narrow.apply(middle));
            assertEquals(bits + 1 - signBit, narrow.apply(-Math.nextUp(middle)));
        }
        assertEquals(signBit - 1, narrow.apply(Float.NaN));
    }

    @Test
    void everyFormatRoundsToTheNearestAndTiesToEven() {
        assertNearestEven(0x7bff, 0x8000, bits -> SmallFloats.fromFP16((short) bits), SmallFloats::toFP16);
        assertNearestEven(0x7f7f, 0x8000, bits -> SmallFloats.fromBF16((short) bits), SmallFloats::toBF16);
        assertNearestEven(0x7e, 0x80, bits -> SmallFloats.fromE4M3((byte) bits), SmallFloats::toE4M3);
        assertNearestEven(0x7b, 0x80, bits -> SmallFloats.fromE5M2((byte) bits), SmallFloats::toE5M2);
    }

    @Test
    void theEndsOfEachFormat() {
        float infinity = Float.POSITIVE_INFINITY;
        assertEquals(List.of(0x1p-24f, 0x1p-133f, 0x1p-9f, 0x1p-16f), widen((short) 1, (byte) 1));
        assertEquals(List.of(65_504f, 65_536f, 448f, 57_344f), roundTrip(65_519f, 61_439f));
        assertEquals(List.of(infinity, infinity, 448f, infinity), roundTrip(Float.MAX_VALUE, infinity));
        assertEquals(List.of(Float.NaN, Float.NaN, Float.NaN, Float.NaN), widen((short) -1, (byte) -1));
    }

    private static List<Float> widen(short wide, byte narrow) {
        return List.of(SmallFloats.fromFP16(wide), SmallFloats.fromBF16(wide), SmallFloats.fromE4M3(narrow),
                SmallFloats.fromE5M2(narrow));
    }

    private static List<Float> roundTrip(float wide, float narrow) {
        return List.of(SmallFloats.fromFP16(SmallFloats.toFP16(wide)), SmallFloats.fromBF16(SmallFloats.toBF16(wide)),
                SmallFloats.fromE4M3(SmallFloats.toE4M3(narrow)), SmallFloats.fromE5M2(SmallFloats.toE5M2(narrow)));
    }

    @Test
    void theDeviceConvertsAsTheJvmDoes() {
        same(() -> {
            float[][] out = new float[8][1 << 16];
            for (int i = 0; i < 1 << 16; i++) {
                float value = Float.intBitsToFloat((i << 16) | (i * 0x3000 & 0xffff));
                out[0][i] = SmallFloats.fromFP16((short) i);
                out[1][i] = SmallFloats.fromBF16((short) i);
                out[2][i] = SmallFloats.fromE4M3((byte) i);
                out[3][i] = SmallFloats.fromE5M2((byte) i);
                out[4][i] = SmallFloats.toFP16(value);
                out[5][i] = SmallFloats.toBF16(value);
                out[6][i] = SmallFloats.toE4M3(value);
                out[7][i] = SmallFloats.toE5M2(value);
            }
            return out;
        });
    }

    @Test
    void halvesDoArithmeticInPlainLoops() {
        Half2 sum = Half2.add(Half2.fromFloats(2048, 0.5f), Half2.fromFloats(1, 0.25f));
        assertEquals(Half2.fromFloats(2048, 0.75f), sum);
        assertEquals(0x3555, HalfFloat.div(new HalfFloat(1f), new HalfFloat(3f)).getHalfFloatValue());
        int[] a = in.ints(N);
        int[] b = in.ints(N);
        sameEffect(() -> {
            for (int i = 0; i < a.length; i++) {
                Half2 x = Half2.fromBits(a[i]);
                Half2 y = Half2.fromBits(b[i]);
                a[i] = Half2.div(Half2.add(x, y), Half2.sub(x, y)).toBits();
                b[i] = Half2.mult(x, y).toBits();
            }
        });
    }
}
