package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.function.DoubleToIntFunction;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;

class FloatsTest {
    @Test
    void knownValues() {
        assertEquals(65504f, Floats.fromHalf((short) 0x7bff));
        assertEquals(-0x1p-24f, Floats.fromHalf((short) 0x8001));
        assertEquals(0x7c00, Floats.toHalf(65520f));
        assertEquals(Float.NEGATIVE_INFINITY, Floats.fromHalf(Floats.toHalf(Float.NEGATIVE_INFINITY)));
        assertEquals(3.140625f, Floats.fromBFloat16(Floats.toBFloat16((float) Math.PI)));
        assertEquals(0x7f80, Floats.toBFloat16(Float.MAX_VALUE));
        assertEquals(-448f, Floats.fromE4M3(Floats.toE4M3(-1e9f)));
        assertEquals(0x1p-9f, Floats.fromE4M3((byte) 1));
        assertEquals(-0f, Floats.fromE4M3(Floats.toE4M3(-1e-9f)));
    }

    @Test
    void nanSurvives() {
        assertEquals(Float.NaN, Floats.fromHalf(Floats.toHalf(Float.NaN)));
        assertEquals(Float.NaN, Floats.fromBFloat16(Floats.toBFloat16(Float.intBitsToFloat(0x7f800001))));
        assertEquals(Float.NaN, Floats.fromE4M3(Floats.toE4M3(Float.NaN)));
    }

    @Test
    void everyValueRoundsToTheNearestAndTiesToEven() {
        checkNeighbours(0x7bff, bits -> Floats.fromHalf((short) bits), x -> Floats.toHalf((float) x));
        checkNeighbours(0x7f7f, bits -> Floats.fromBFloat16((short) bits), x -> Floats.toBFloat16((float) x));
        checkNeighbours(0x7e, bits -> Floats.fromE4M3((byte) bits), x -> Floats.toE4M3((float) x));
    }

    private static void checkNeighbours(int largest, IntToDoubleFunction widen, DoubleToIntFunction narrow) {
        for (int bits = 0; bits < largest; bits++) {
            float middle = (float) ((widen.applyAsDouble(bits) + widen.applyAsDouble(bits + 1)) / 2);
            assertEquals(bits, narrow.applyAsInt(widen.applyAsDouble(bits)));
            assertEquals(bits, narrow.applyAsInt(Math.nextDown(middle)));
            assertEquals(bits + bits % 2, narrow.applyAsInt(middle));
            assertEquals(bits + 1, narrow.applyAsInt(Math.nextUp(middle)));
        }
    }
}
