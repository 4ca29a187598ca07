package dev.cortado.compiler;

import dev.cortado.testing.DeviceTest;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Updates of slots that no one instruction makes, in a table that fits shared memory and in one that does not. */
@ParameterizedClass
@ValueSource(ints = {37, 20_001})
class SlotUpdateTest extends DeviceTest {
    private final int slots;
    /** The last slots, so that updates meet each other, their neighbours and the array's end. */
    private final int[] keys;
    private final int[] values = in.ints(N);

    SlotUpdateTest(int slots) {
        this.slots = slots;
        keys = in.ints(N, slots - 30, slots);
    }

    private static void each(IntConsumer body) {
        for (int i = 0; i < N; i++) body.accept(i);
    }

    @Test
    void floatExtremesKeepNanAndOrderTheZeros() {
        float[] least = in.floats(slots);
        float[] xs = in.edgeFloats(N);
        double[] greatest = in.edgeDoubles(slots);
        sameEffect(() -> each(i -> least[keys[i]] = Math.min(least[keys[i]], i < 60 ? xs[i] : i % 2 * -0f)));
        sameEffect(() -> each(i -> greatest[keys[i]] = Math.max(values[i] / 3.0, greatest[keys[i]])));
    }

    @Test
    void products() {
        int[] ints = in.ints(slots);
        long[] longs = in.longs(slots);
        double[] doubles = in.doubles(slots);
        float[] floats = in.floats(slots);
        sameEffect(() -> each(i -> ints[keys[i]] *= values[i] | 1));
        sameEffect(() -> each(i -> longs[keys[i]] *= values[i] | 1));
        sameEffect(() -> each(i -> doubles[keys[i]] *= values[i] < 0 ? -2 : 0.5));
        sameEffect(() -> each(i -> floats[keys[i]] *= values[i] < 0 ? -2 : 0.5f));
    }

    @Test
    void narrowSlotsWrapWithoutTouchingTheirNeighbours() {
        byte[] bytes = in.bytes(slots);
        short[] shorts = in.shorts(slots);
        char[] chars = in.chars(slots);
        sameEffect(() -> each(i -> bytes[keys[i]] += 100));
        sameEffect(() -> each(i -> bytes[keys[i]] ^= values[i]));
        sameEffect(() -> each(i -> shorts[keys[i]] -= values[i]));
        sameEffect(() -> each(i -> chars[keys[i]]++));
    }

    @Test
    void narrowExtremesCompareWithTheirOwnSign() {
        byte[] bytes = in.bytes(slots);
        char[] chars = in.chars(slots);
        sameEffect(() -> each(i -> bytes[keys[i]] = (byte) Math.min(bytes[keys[i]], (byte) values[i])));
        sameEffect(() -> each(i -> chars[keys[i]] = (char) Math.max(chars[keys[i]], (char) values[i])));
        sameOrRefused(() -> {
            each(i -> bytes[keys[i]] = (byte) Math.max(bytes[keys[i]], values[i]));
            return bytes;
        });
    }

    @Test
    void extremesWrittenWithIf() {
        int[] ints = in.ints(slots);
        long[] longs = in.longs(slots);
        sameEffect(() -> each(i -> {
            if (values[i] > ints[keys[i]]) ints[keys[i]] = values[i];
        }));
        sameEffect(() -> each(i -> {
            long x = values[i] * 1_000_003L;
            if (longs[keys[i]] < x) return;
            longs[keys[i]] = x;
        }));
    }

    @Test
    void aComparisonThatDecidesMoreThanTheStore() {
        int[] best = new int[slots];
        int[] where = new int[slots];
        sameOrRefused(() -> {
            int records = 0;
            for (int i = 0; i < N; i++) {
                if (values[i] > best[keys[i]]) {
                    best[keys[i]] = values[i];
                    records++;
                }
            }
            return records;
        });
        sameOrRefused(() -> {
            each(i -> {
                if (values[i] > best[keys[i]]) {
                    best[keys[i]] = values[i];
                    where[keys[i]] = 1;
                }
            });
            return where;
        });
    }
}
