package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuRunnable;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Loops over heap arrays that are each larger than the memory limit. */
class PiecesTest extends DeviceTest {
    private static final int LIMIT = 384 << 10;
    private static final int WIDTH = 211;
    private static final int HEIGHT = 251;
    private static final int LENGTH = WIDTH * HEIGHT;

    private final double[] x = in.doubles(LENGTH);
    private final double[] y = in.doubles(LENGTH);
    private final long[] keys = in.longs(LENGTH);

    @Override
    protected GpuExecutor.Builder settings() {
        return super.settings().memoryLimit(LIMIT);
    }

    private void inPieces(GpuSupplier<?> work) {
        String report = gpu.explain(work).toString();
        assertTrue(report.contains("pieces at "), report);
        same(work);
    }

    private void effectInPieces(GpuRunnable work) {
        String report = gpu.explain(work).toString();
        assertTrue(report.contains("pieces at "), report);
        sameEffect(work);
    }

    private static void axpy(double a, double[] x, double[] y) {
        for (int i = 0; i < y.length; i++) y[i] = a * x[i] + y[i];
    }

    @Test
    void aMapMovesEachByteOnce() {
        effectInPieces(() -> axpy(3, x, y));
        assertEquals(2L * LENGTH * Double.BYTES, gpu.stats().bytesToDevice());
        assertEquals((long) LENGTH * Double.BYTES, gpu.stats().bytesToHost());
        assertFalse(gpu.explain(() -> axpy(3, x, y)).toString().contains("holds its writes"));
        effectInPieces(() -> axpy(3, y, y));
        effectInPieces(() -> Arrays.setAll(y, i -> x[i] * i));
        effectInPieces(() -> System.arraycopy(x, 5, y, 1, LENGTH - 7));
    }

    @Test
    void subscriptsMayFallStrideOrLieFarApart() {
        int half = in.opaque(LENGTH / 2);
        effectInPieces(() -> {
            for (int i = LENGTH - 1; i >= 0; i--) y[i] = x[LENGTH - 1 - i];
        });
        effectInPieces(() -> {
            for (int i = 0; i < half; i++) y[2 * i + 1] = x[i] + x[i + half] + x[0];
        });
        effectInPieces(() -> {
            for (int i = 0, j = LENGTH - 1; i < j; i++, j--) {
                double first = y[i];
                y[i] = y[j];
                y[j] = first;
            }
        });
        effectInPieces(() -> {
            for (int i = 0; i < LENGTH; i++) if (x[i] < 0.1) y[i] = -1;
        });
    }

    private static double[] squares(double[] x) {
        double[] squares = new double[x.length];
        for (int i = 0; i < x.length; i++) squares[i] = x[i] * x[i];
        return squares;
    }

    @Test
    void aResultThatDoesNotFitIsKeptOnTheHost() {
        assertTrue(gpu.explain(() -> squares(x)).toString().contains("in the host's memory"));
        inPieces(() -> squares(x));
        inPieces(() -> Arrays.stream(x).map(it -> it + 1).toArray());
        assertArrayEquals(Arrays.stream(squares(x)).map(it -> -it).toArray(), gpu.submit(() -> squares(x))
                .thenApplyGpu(all -> {
                    for (int i = 0; i < all.length; i++) all[i] = -all[i];
                    return all;
                })
                .thenApplyGpu(double[]::clone)
                .get());
    }

    private static void relax(double[] from, double[] to, int width, int height) {
        for (int row = 1; row < height - 1; row++) {
            for (int column = 1; column < width - 1; column++) {
                int at = row * width + column;
                to[at] = (from[at - 1] + from[at + 1] + from[at - width] + from[at + width]) / 4;
            }
        }
    }

    @Test
    void stencilsTakeTheirHalos() {
        effectInPieces(() -> relax(x, y, WIDTH, HEIGHT));
        double[] weights = in.doubles(3);
        effectInPieces(() -> {
            for (int i = 0; i < LENGTH; i++) {
                double sum = 0;
                for (int k = 0; k < weights.length; k++) {
                    sum += weights[k] * x[Math.min(LENGTH - 1, Math.max(0, i + k - 1))];
                }
                y[i] = sum;
            }
        });
    }

    @Test
    void stencilsMayWrapAround() {
        int n = in.opaque(LENGTH);
        effectInPieces(() -> {
            for (int i = 0; i < n; i++) y[i] = x[(i + 1) % n] - x[Math.floorMod(i - 1, n)];
        });
        effectInPieces(() -> {
            for (int row = 0; row < HEIGHT; row++) {
                int above = row == 0 ? HEIGHT - 1 : row - 1;
                int below = (row + 1) % HEIGHT;
                for (int k = 0; k < WIDTH; k++) {
                    y[row * WIDTH + k] = x[above * WIDTH + k] + x[below * WIDTH + (k + 1) % WIDTH];
                }
            }
        });
    }

    @Test
    void rowsOfASparseMatrix() {
        IntStream cuts = Arrays.stream(in.ints(999, 0, LENGTH));
        int[] starts = IntStream.concat(IntStream.of(0, LENGTH), cuts).sorted().toArray();
        int[] columns = in.ints(LENGTH, 0, 1000);
        double[] vector = in.doubles(1000);
        GpuSupplier<double[]> work = () -> {
            double[] product = new double[1000];
            for (int row = 0; row < 1000; row++) {
                for (int k = starts[row]; k < starts[row + 1]; k++) product[row] += x[k] * vector[columns[k]];
            }
            return product;
        };
        inPieces(work);
        starts[500] = 0;
        inPieces(work);
    }

    @Test
    void timeStepsSeeEachOthersWrites() {
        int steps = in.opaque(3);
        inPieces(() -> {
            double[] from = x;
            double[] to = y;
            for (int step = 0; step < steps; step++) {
                relax(from, to, WIDTH, HEIGHT);
                to[step] = to[LENGTH / 2];
                double[] older = from;
                from = to;
                to = older;
            }
            return from[LENGTH / 3];
        });
    }

    @Test
    void aLoopUntilConvergenceHoldsItsWrites() {
        GpuSupplier<Integer> work = () -> {
            int rounds = 0;
            for (double greatest = 1; greatest > 0.2; rounds++) {
                greatest = 0;
                for (int i = 0; i < LENGTH; i++) {
                    if (y[i] > 0.1) y[i] /= 2;
                    greatest = Math.max(greatest, y[i]);
                }
            }
            return rounds;
        };
        assertTrue(gpu.explain(work).toString().contains("holds its writes"));
        inPieces(work);
    }

    @Test
    void rowsOfAFlatMatrix() {
        double[] vector = in.doubles(WIDTH);
        inPieces(() -> {
            double[] product = new double[HEIGHT];
            for (int row = 0; row < HEIGHT; row++) {
                for (int k = 0; k < WIDTH; k++) product[row] += x[row * WIDTH + k] * vector[k];
            }
            return product;
        });
        effectInPieces(() -> {
            for (int row = 0; row < HEIGHT; row++) {
                double sum = 0;
                for (int k = 0; k < WIDTH; k++) sum += x[row * WIDTH + k];
                for (int k = 0; k < WIDTH; k++) y[row * WIDTH + k] = x[row * WIDTH + k] / sum;
            }
        });
        effectInPieces(() -> {
            for (int row = 0; row < HEIGHT; row++) {
                for (int k = 0; k < WIDTH; k++) vector[k] += x[row * WIDTH + k];
            }
        });
    }

    private static void normalise(double[][] rows) {
        for (double[] row : rows) {
            double greatest = 0;
            for (double it : row) greatest = Math.max(greatest, it);
            for (int k = 0; k < row.length; k++) row[k] /= greatest;
        }
    }

    @Test
    void rowsOfAnArrayOfArrays() {
        double[][] even = IntStream.range(0, HEIGHT).mapToObj(row -> in.doubles(WIDTH)).toArray(double[][]::new);
        double[][] ragged = IntStream.range(0, 350).mapToObj(in::doubles).toArray(double[][]::new);
        effectInPieces(() -> normalise(even));
        effectInPieces(() -> normalise(ragged));
    }

    @Test
    void innerLoopsAreCutWhereOneIterationReachesTooMuch() {
        int steps = in.opaque(3);
        effectInPieces(() -> {
            for (int step = 0; step < steps; step++) axpy(step, x, y);
        });
        int planes = in.opaque(2);
        int plane = LENGTH / planes;
        effectInPieces(() -> {
            for (int p = 0; p < planes; p++) {
                for (int i = 0; i < plane; i++) y[p * plane + i] = x[p * plane + i] * (p + 2);
            }
        });
        double[][] channels = {x, y};
        inPieces(() -> Arrays.stream(channels).mapToDouble(PiecesTest::sum).toArray());
    }

    @Test
    void aScanGoesOnFromPieceToPiece() {
        inPieces(() -> {
            long total = 0;
            for (int i = 0; i < LENGTH; i++) keys[i] = total += keys[i];
            return total;
        });
        effectInPieces(() -> {
            for (int i = 1; i < LENGTH; i++) keys[i] += keys[i - 1];
        });
    }

    private static int indexOf(long[] keys, long wanted) {
        for (int i = 0; i < keys.length; i++) if (keys[i] == wanted) return i;
        return -1;
    }

    @Test
    void aSearchMovesNothingPastThePieceThatEndsIt() {
        keys[LENGTH / 3] = 12345;
        inPieces(() -> indexOf(keys, 12345));
        assertTrue(gpu.stats().bytesToDevice() < LENGTH * Long.BYTES / 2);
        inPieces(() -> indexOf(keys, 54321));
    }

    private static double sum(double[] x) {
        double sum = 0;
        for (double it : x) sum += it;
        return sum;
    }

    @Test
    void totalsKeepJavasOrderAndNeedNoWaitBetweenPieces() {
        inPieces(() -> sum(x));
        String report = gpu.explain(() -> sum(x)).toString();
        assertTrue(report.contains(" 1 wait,"), report);
        inPieces(() -> Arrays.stream(keys).filter(key -> key > 0).count());
        inPieces(() -> {
            int best = 0;
            double greatest = -1;
            for (int i = 0; i < LENGTH; i++) {
                if (Math.floor(100 * x[i]) > greatest) {
                    greatest = Math.floor(100 * x[i]);
                    best = i;
                }
            }
            return best;
        });
    }

    @Test
    void aLaterLoopOrStageUsesATotal() {
        effectInPieces(() -> {
            y[0] = sum(x);
            for (int i = 1; i < LENGTH; i++) y[i] = x[i] / y[0];
        });
        double[] expected = y.clone();
        axpy(sum(x), x, expected);
        gpu.submit(() -> sum(x)).thenApplyGpu(total -> {
            axpy(total, x, y);
            return total * 0 == 0;
        }).get();
        assertArrayEquals(expected, y);
    }

    @Test
    void histograms() {
        inPieces(() -> {
            int[] counts = new int[256];
            for (long key : keys) counts[(int) key & 255]++;
            return counts;
        });
        double[] sums = new double[10];
        effectInPieces(() -> {
            for (int i = 0; i < LENGTH; i++) sums[(int) (x[i] * 10)] += y[i];
        });
    }

    @Test
    void residentArraysAndTablesStayWhole() {
        double[] table = in.doubles(4096);
        byte[] bytes = in.bytes(LENGTH);
        double[] expected = IntStream.range(0, LENGTH).mapToDouble(i -> table[bytes[i] & 127] * x[i]).toArray();
        try (GpuArray<byte[]> codes = GpuArray.wrap(bytes)) {
            gpu.launch(() -> {
                byte[] code = codes.array();
                for (int i = 0; i < LENGTH; i++) {
                    y[i] = table[code[i] & 127] * x[i];
                    code[i] = 1;
                }
            }).get();
            Arrays.fill(bytes, (byte) 1);
            assertArrayEquals(bytes, codes.toHost().get());
        }
        assertArrayEquals(expected, y);
    }

    @Test
    void anExceptionInALatePieceOrAfterTheLastLeavesTheHeapAsItWas() {
        Arrays.setAll(keys, i -> LENGTH - 5 - i);
        sameFault(ArithmeticException.class, () -> {
            for (int i = 0; i < LENGTH; i++) y[i] = 1000 / keys[i];
            return null;
        });
        sameFault(ArrayIndexOutOfBoundsException.class, () -> {
            for (int i = 0; i < LENGTH; i++) y[i] = x[i + 1];
            return null;
        });
        sameFault(IllegalStateException.class, () -> {
            y[0] = 7;
            axpy(2, x, y);
            if (sum(y) > 0) throw new IllegalStateException("too much");
            return null;
        });
    }

    @Test
    void workThatIsSkippedLeavesTheHeapAsItWas() {
        double[] before = y.clone();
        int[] divisors = {1, 0};
        try (GpuArray<int[]> factors = GpuArray.allocate(int[].class, 2)) {
            gpu.launch(() -> Arrays.setAll(factors.array(), i -> 1 / divisors[i]));
            GpuException failure = assertThrows(GpuException.class, () -> gpu.launch(() -> {
                axpy(2, x, y);
                for (int i = 0; i < LENGTH - 1; i++) x[i] = y[i + 1] * factors.array()[i & 1];
            }).get());
            assertEquals(GpuException.Kind.KERNEL_THREW, failure.getKind());
        }
        assertArrayEquals(before, y);
    }

    @Test
    void laterWorkSeesTheWrites() {
        double[] expected = y.clone();
        axpy(2, x, expected);
        gpu.launch(() -> axpy(2, x, y));
        assertEquals(sum(expected), gpu.submit(() -> sum(y)).get());
    }

    @Test
    void aStageWaitsForTheWriteBackOfTheStageBefore() {
        double[] small = new double[LIMIT / 32];
        double[] expected = y.clone();
        Arrays.setAll(expected, i -> y[i] + (i & 1023));
        gpu.launch(() -> Arrays.setAll(small, i -> i)).thenApplyGpu(nothing -> {
            for (int i = 0; i < LENGTH; i++) y[i] += small[i & 1023];
            return null;
        }).get();
        assertArrayEquals(expected, y);
    }

    @Test
    void workThatWouldFitMakesDoWithWhatOthersLeave() {
        double[] part = Arrays.copyOf(x, LIMIT / 16);
        try (GpuArray<byte[]> other = GpuArray.allocate(byte[].class, LIMIT * 3 / 4)) {
            gpu.launch(() -> Arrays.fill(other.array(), (byte) 1)).get();
            explainsFirst = false;
            sameEffect(() -> axpy(2, part, part));
        }
    }

    @Test
    void workThatCannotBeCutSaysWhichArrayAndLineStopIt() {
        int[] order = in.permutation(LENGTH);
        double[] before = y.clone();
        GpuRunnable work = () -> gather(x, order, y);
        GpuException failure = assertThrows(GpuException.class, () -> gpu.launch(work).get());
        assertEquals(GpuException.Kind.OUT_OF_MEMORY, failure.getKind());
        String reason = "(?s).*cannot run in pieces, because the code at PiecesTest.java:\\d+ needs .* for `from`.*";
        assertTrue(failure.getMessage().matches(reason), failure::getMessage);
        assertTrue(gpu.explain(work).toString().matches(reason));
        assertArrayEquals(before, y);
    }

    private static void gather(double[] from, int[] order, double[] to) {
        for (int i = 0; i < to.length; i++) to[i] = from[order[i]];
    }
}
