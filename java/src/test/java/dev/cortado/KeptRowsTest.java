package dev.cortado;

import static dev.cortado.Kernels.mix;
import static dev.cortado.Kernels.ramp;
import static dev.cortado.Kernels.sum;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

/** Arrays of arrays under {@code keep}. */
class KeptRowsTest extends KeepFixture {
    /** Rows of this length start at odd addresses. */
    private static final int WIDTH = 101;

    private final int[][] m = rows(9, row -> WIDTH);
    private final int[][] expected = rows(9, row -> WIDTH);

    private static int[][] rows(int count, IntUnaryOperator length) {
        int[][] rows = new int[count][];
        Arrays.setAll(rows, row -> ramp(length.applyAsInt(row), row));
        return rows;
    }

    private static int[][] mixAll(int[][] rows, int amount) {
        for (int[] row : rows) mix(row, amount);
        return rows;
    }

    private static void swapAndMix(int[][] rows, int i, int j) {
        int[] old = rows[i];
        rows[i] = rows[j];
        rows[j] = old;
        mix(rows[i], 1);
    }

    @Test
    void rectangularRaggedAndDeepArraysMoveNothing() {
        int[][] ragged = rows(500, row -> row % 7);
        int[][][] deep = {rows(3, row -> WIDTH), rows(3, row -> WIDTH)};
        int[][] slab = deep[1];
        try (GpuResidency kept = gpu.keep(m, ragged, deep)) {
            movesNothing(() -> gpu.launch(() -> mixAll(m, 1)).get());
            movesNothing(() -> gpu.launch(() -> mixAll(ragged, 2)).get());
            movesNothing(() -> gpu.launch(() -> mixAll(deep[0], 3)).get());
            movesNothing(() -> gpu.launch(() -> mixAll(slab, 4)).get());
            assertSame(m, gpu.submit(() -> mixAll(m, 5)).get());
            assertArrayEquals(mixAll(mixAll(expected, 1), 5), m);
            assertTrue(kept.bytes() > 4 * 15 * WIDTH);
        }
        assertArrayEquals(mixAll(rows(500, row -> row % 7), 2), ragged);
        assertArrayEquals(new int[][][] {mixAll(rows(3, row -> WIDTH), 3), mixAll(rows(3, row -> WIDTH), 4)}, deep);
    }

    @Test
    void aRowAloneUsesItsPartOfTheDevicesCopy() {
        int[] third = m[3];
        int[] fourth = m[4];
        try (GpuResidency kept = gpu.keep(m)) {
            movesNothing(() -> {
                gpu.launch(() -> mixAll(m, 1));
                gpu.launch(() -> Kernels.mixFrom(third, fourth));
                gpu.launch(() -> Kernels.mixFrom(fourth, fourth)).get();
            });
            Kernels.mixFrom(mixAll(expected, 1)[3], expected[4]);
            Kernels.mixFrom(expected[4], expected[4]);
            assertEquals(4 * WIDTH, bytesDown(() -> kept.toHost(third).get()));
            assertArrayEquals(expected[3], third);
            assertSame(fourth, gpu.submit(() -> mix(fourth, 2)).get());
            assertArrayEquals(mix(expected[4], 2), fourth);
            Kernels.fill(m[7], 8);
            Kernels.fill(expected[7], 8);
            kept.write(m[7]);
            assertEquals(8 * WIDTH, gpu.submit(() -> sum(m[7])).get());
        }
        assertArrayEquals(expected, m);
    }

    @Test
    void writingOneOfManyRowsKeepsTheDevicesValuesOfTheOthers() {
        int[][] many = rows(2000, row -> 3);
        int[][] twin = mixAll(rows(2000, row -> 3), 1);
        try (GpuResidency kept = gpu.keep(many)) {
            gpu.launch(() -> mixAll(many, 1));
            Kernels.fill(many[1234], 5);
            Kernels.fill(twin[1234], 5);
            kept.write(many[1234]);
            kept.toHost(many[1235]).get();
            assertArrayEquals(twin[1235], many[1235]);
        }
        assertArrayEquals(twin, many);
    }

    @Test
    void overwritingOneRowDoesNotEndThePoisonOfTheRest() {
        int[] first = m[0];
        int[] second = m[1];
        int[] divisors = ramp(WIDTH, -5);
        try (GpuResidency kept = gpu.keep(m)) {
            Checks.fails(Kind.KERNEL_THREW, () -> gpu.launch(() -> Kernels.divide(first, divisors)).get());
            Checks.fails(Kind.KERNEL_THREW, () -> gpu.launch(() -> Kernels.fill(second, 1)).get());
            Checks.fails(Kind.KERNEL_THREW, () -> kept.toHost(first).get());
            kept.write(m);
        }
        assertArrayEquals(expected, m);
    }

    @Test
    void rowsThatAreSwappedOrReplacedStayKept() {
        try (Logs logs = new Logs(); GpuResidency kept = gpu.keep(m)) {
            gpu.launch(() -> mixAll(m, 1));
            gpu.launch(() -> swapAndMix(m, 2, 6));
            assertEquals(1, logs.containing("goes through the heap").size());
            movesNothing(() -> gpu.launch(() -> mixAll(m, 2)).get());
            swapAndMix(mixAll(expected, 1), 2, 6);
            mixAll(expected, 2);
            kept.toHost().get();
            m[0] = ramp(5, 0);
            expected[0] = ramp(5, 0);
            String message = assertThrows(IllegalStateException.class, kept::toHost).getMessage();
            assertTrue(message.contains("the int[9][] at root 1 was replaced"), message);
            kept.write(m);
            movesNothing(() -> gpu.launch(() -> mixAll(m, 3)).get());
        }
        assertArrayEquals(mixAll(expected, 3), m);
    }

    @Test
    void arraysThatWereKeptAloneCanBeUsedAsRows() {
        int[] first = m[0];
        try (GpuResidency kept = gpu.keep(m[0], Arrays.copyOfRange(m, 1, m.length, Object[].class))) {
            gpu.launch(() -> mix(first, 1));
            gpu.launch(() -> mixAll(m, 2)).get();
            movesNothing(() -> gpu.launch(() -> mixAll(m, 3)).get());
            movesNothing(() -> gpu.launch(() -> mix(first, 4)).get());
            assertEquals(4 * 9 * WIDTH, kept.bytes());
        }
        mix(expected[0], 1);
        mix(mixAll(mixAll(expected, 2), 3)[0], 4);
        assertArrayEquals(expected, m);
    }

    @Test
    void anyOtherSelectionOfRowsHasTheCurrentValues() {
        int[][] some = {m[5], ramp(WIDTH, 0), m[1]};
        int[][] twice = {m[2], m[2]};
        try (GpuResidency kept = gpu.keep(m, (Object[]) twice)) {
            gpu.launch(() -> mixAll(m, 1));
            gpu.launch(() -> mixAll(some, 2));
            gpu.launch(() -> mixAll(m, 3));
            mixAll(expected, 1);
            mixAll(new int[][] {expected[5], expected[1]}, 2);
            mixAll(expected, 3);
            assertEquals(2 * sum(expected[2]), gpu.submit(() -> sum(twice[0]) + sum(twice[1])).get());
            assertEquals(4 * 9 * WIDTH, kept.bytes());
        }
        assertArrayEquals(expected, m);
        assertArrayEquals(mix(ramp(WIDTH, 0), 2), some[1]);
    }

    static final class Buffers {
        int[][] now = rows(9, row -> WIDTH);
        int[][] next = rows(9, row -> WIDTH);

        void step() {
            for (int i = 1; i < now.length; i++) {
                for (int j = 0; j < WIDTH; j++) next[i][j] = now[i - 1][j] + now[i][j];
            }
            int[][] old = now;
            now = next;
            next = old;
        }
    }

    @Test
    void swappingTwoMatricesMovesNothing() {
        Buffers buffers = new Buffers();
        Buffers twin = new Buffers();
        try (GpuResidency kept = gpu.keep(buffers)) {
            for (int step = 0; step < 3; step++) {
                movesNothing(() -> gpu.launch(buffers::step).get());
                twin.step();
            }
        }
        assertArrayEquals(twin.now, buffers.now);
        assertArrayEquals(twin.next, buffers.next);
    }

    record Layer(int[][] weights) {}

    @Test
    void theMatricesOfAShortListBecomeOneArray() {
        Layer[] layers = new Layer[12];
        Arrays.setAll(layers, at -> new Layer(rows(9, row -> WIDTH)));
        int[][] third = layers[3].weights;
        GpuRunnable all = () -> {
            for (Layer layer : layers) mixAll(layer.weights, 1);
        };
        try (GpuResidency kept = gpu.keep((Object) layers)) {
            gpu.launch(all).get();
            movesNothing(() -> gpu.launch(all).get());
            movesNothing(() -> gpu.launch(() -> mixAll(third, 2)).get());
        }
        assertArrayEquals(mixAll(mixAll(expected, 1), 1), layers[11].weights);
        assertArrayEquals(mixAll(expected, 2), third);
    }
}
