package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuException;
import dev.cortado.GpuFunction;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** Every shape of result, as the argument of a stage that is compiled before the result exists. */
class StageTest extends DeviceTest {
    private final int[] a = in.ints(N, -99, 99);

    record Scaled(int[] values, Factor factor) {}

    record Factor(byte numerator, double offset) {}

    private <T> void sameChain(GpuSupplier<T> first, GpuFunction<T, ?> second) {
        Object[] expected = {second.apply(first.get())};
        assertArrayEquals(expected, new Object[] {gpu.submit(first).thenApplyGpu(second).get()});
    }

    private int[][][] cube() {
        int[][][] cube = new int[3][4][N];
        for (int i = 0; i < N; i++) {
            for (int j = 0; j < 12; j++) cube[j / 4][j % 4][i] = a[i] * j;
        }
        return cube;
    }

    @Test
    void aNumber() {
        sameChain(() -> IntArrays.sum(a), total -> ints(N, i -> a[i] + total));
    }

    @Test
    void nestedRecords() {
        GpuSupplier<Scaled> scaled = () -> new Scaled(ints(N, i -> -a[i]), new Factor((byte) IntArrays.sum(a), 0.5));
        sameChain(scaled, s -> ints(N, i -> (int) (s.values()[i] * s.factor().numerator() + s.factor().offset())));
        sameChain(scaled, Scaled::factor);
    }

    @Test
    void aShortArrayOfArrays() {
        GpuSupplier<int[][]> pair = () -> new int[][] {ints(N, i -> i), a};
        sameChain(pair, both -> ints(N, i -> both[i & 1][i]));
        sameChain(pair, both -> both);
    }

    @Test
    void gridsAndTheirParts() {
        sameChain(this::cube, cube -> ints(N, i -> cube[2][1][i]));
        sameChain(() -> cube()[2], plane -> ints(N, i -> plane[3][i]));
        sameChain(() -> cube()[1], plane -> plane[2]);
        sameChain(() -> cube()[2][3], row -> ints(N, i -> row[i] + row.length));
    }

    @Test
    void raggedRows() {
        sameChain(() -> NewRowsTest.triangle(70), rows -> ints(70, i -> (int) rows[i][i / 2] + rows[i].length));
    }

    @Test
    void argumentsKeepTheirIdentity() {
        int[][] rows = {in.ints(3), in.ints(5)};
        Factor factor = new Factor((byte) 1, 2);
        assertSame(rows, gpu.submit(() -> rows).thenApplyGpu(same -> same).get());
        assertSame(rows[1], gpu.submit(() -> rows).thenApplyGpu(same -> same[1]).get());
        assertSame(factor, gpu.submit(() -> new Scaled(a, factor)).thenApplyGpu(Scaled::factor).get());
    }

    @Test
    void aLaterStageWritesToRowsThatWerePassedOn() {
        int[][] rows = {new int[3], new int[N]};
        gpu.submit(() -> rows).thenApplyGpu(same -> IntArrays.add(a, a, same[1])).get();
        assertArrayEquals(ints(N, i -> 2 * a[i]), rows[1]);
    }

    @Test
    void nullFaultsWhereItIsUsed() {
        GpuException failure = assertThrows(
                GpuException.class, () -> gpu.submit(() -> (Scaled) null).thenApplyGpu(Scaled::factor).get());
        assertEquals(NullPointerException.class, failure.getCause().getClass());
    }
}
