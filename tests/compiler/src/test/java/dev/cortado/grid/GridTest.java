package dev.cortado.grid;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuException.Reason;
import dev.cortado.GpuStream;
import dev.cortado.Grid;
import dev.cortado.GridBody;
import dev.cortado.KernelContext;
import dev.cortado.ops.Blas;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** The shape of a grid, its place among other work, and its limits. */
class GridTest extends DeviceTest {
    private static final class Counter {
        private int count;
    }

    private static void describe(KernelContext ctx, int[] out) {
        int[] fields = {
            ctx.globalIdx, ctx.globalIdy, ctx.globalIdz, ctx.localIdx, ctx.localIdy, ctx.localIdz, ctx.groupIdx,
            ctx.groupIdy, ctx.groupIdz, ctx.globalGroupSizeX, ctx.globalGroupSizeY, ctx.globalGroupSizeZ,
            ctx.localGroupSizeX, ctx.localGroupSizeY, ctx.localGroupSizeZ
        };
        int thread = (ctx.globalIdz * ctx.globalGroupSizeY + ctx.globalIdy) * ctx.globalGroupSizeX + ctx.globalIdx;
        System.arraycopy(fields, 0, out, thread * fields.length, fields.length);
    }

    @Test
    void everyThreadKnowsItsPlaceInAGridRoundedUpToWholeBlocks() {
        int[] out = new int[8 * 6 * 10 * 15];
        sameEffect(() -> Grid.of(7, 5, 9).block(4, 3, 5).run(ctx -> describe(ctx, out)));
        int[] last = Arrays.copyOfRange(out, out.length - 15, out.length);
        assertArrayEquals(new int[] {7, 5, 9, 3, 2, 4, 1, 1, 1, 8, 6, 10, 4, 3, 5}, last);
    }

    @Test
    void aBlockIsChosenWhereNoneIsGiven() {
        int[] out = new int[512 * 15];
        sameEffect(() -> Grid.of(300).run(ctx -> describe(ctx, out)));
        sameEffect(() -> Grid.of(33, 2).run(ctx -> describe(ctx, out)));
        sameEffect(() -> Grid.of(1, 1, 3).run(ctx -> describe(ctx, out)));
    }

    @Test
    void aNewContextIsTheOnlyThread() {
        KernelContext ctx = new KernelContext();
        int[] out = new int[15];
        describe(ctx, out);
        assertArrayEquals(new int[] {0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}, out);
        ctx.localBarrier();
        assertEquals(7, ctx.simdSum(7));
        assertArrayEquals(new int[3], ctx.allocateIntLocalArray(3));
    }

    @Test
    void sizesOfGridsAndBlocksMayBeCapturedValues() {
        explainsFirst = false;
        int[] out = new int[2048 * 15];
        for (int block : new int[] {1, 48, 300, 1024}) {
            sameEffect(() -> Grid.of(block + 1).block(block).run(ctx -> describe(ctx, out)));
        }
        assertEquals(1, gpu.stats().compilations());
    }

    @Test
    void launchTakesAGridOnAnExecutorOrAStream() {
        explainsFirst = false;
        try (GpuArray<int[]> out = GpuArray.allocate(int[].class, 96); GpuStream stream = gpu.newStream()) {
            GridBody body = ctx -> out.array()[ctx.globalIdx] += ctx.globalIdx;
            gpu.launch(Grid.of(96).block(32), body);
            stream.launch(Grid.of(64).block(32), body).get();
            assertArrayEquals(IntStream.range(0, 96).map(i -> i < 64 ? 2 * i : i).toArray(), out.toHost().get());
            assertEquals(2, gpu.stats().kernelLaunches());
            assertEquals(1, gpu.stats().compilations());
        }
    }

    @Test
    void gridsAndPlainLoopsTakeTurnsInsideALoop() {
        int[] start = in.ints(100);
        same(() -> {
            int[] from = start.clone();
            int[] to = new int[from.length];
            for (int round = 0; round < 3; round++) {
                int[] read = from;
                int[] written = to;
                int shift = round + from[0] % 2 + 1;
                Grid.of(100).block(50).run(ctx -> written[ctx.globalIdx] = read[(ctx.globalIdx + shift) % 100]);
                for (int i = 0; i < written.length; i++) {
                    written[i] += i;
                }
                from = written;
                to = read;
            }
            return from;
        });
    }

    @Test
    void aGridUsesAndFeedsReductions() {
        int[] values = in.ints(100);
        same(() -> {
            int total = 1;
            for (int value : values) {
                total += value;
            }
            int offset = total;
            int[] out = new int[values.length];
            Grid.of(out.length).block(64).run(ctx -> {
                int sum = ctx.simdSum(offset + ctx.localIdx);
                if (ctx.globalIdx < out.length) {
                    out[ctx.globalIdx] = sum;
                }
            });
            int most = 0;
            for (int value : out) {
                most = Math.max(most, value >>> 1);
            }
            return most;
        });
    }

    @Test
    void loopsAreNotFusedAcrossAGrid() {
        int[] values = in.ints(64);
        same(() -> {
            int[] between = new int[values.length];
            for (int i = 0; i < values.length; i++) {
                between[i] = values[i] + 1;
            }
            Grid.of(64).block(64).run(ctx -> between[ctx.globalIdx] *= 3);
            int[] out = new int[values.length];
            for (int i = 0; i < values.length; i++) {
                out[i] = between[i] - 2;
            }
            return out;
        });
    }

    @Test
    void aGuardProvesOnlyWhatItGuards() {
        int[] values = in.ints(100);
        for (int limit : new int[] {99, 100, 101}) {
            sameOrRefused(() -> {
                Grid.of(limit).block(64).run(ctx -> {
                    if (ctx.globalIdx < limit) {
                        values[ctx.globalIdx]++;
                    }
                });
                return values;
            });
        }
        assertEquals(3, gpu.stats().kernelLaunches());
    }

    @Test
    void oneArrayMayBeBothReadAndWrittenUnderTwoNames() {
        int[] read = in.ints(64);
        for (int[] written : new int[][] {new int[64], read}) {
            int[] out = new int[64];
            sameEffect(() -> Grid.of(64).block(64).run(ctx -> {
                written[ctx.localIdx] = read[ctx.localIdx] + 1;
                ctx.globalBarrier();
                out[ctx.localIdx] = read[63 - ctx.localIdx];
            }));
        }
    }

    @Test
    void aBadGridNamesTheLimit() {
        assertNames("at least 1 thread each way, not 0", () -> Grid.of(0));
        assertNames("at least 1 thread each way, not -2", () -> Grid.of(4).block(1, -2));
        assertNames("at most 1024 threads, not 1056", () -> Grid.of(4).block(33, 32));
        assertNames("at most 1024 threads", () -> Grid.of(4).block(1 << 16, 1 << 16));
        assertNames("at most 64 threads along z, not 65", () -> Grid.of(4).block(1, 1, 65));
        assertNames("65535 blocks along y or z, not 65536", () -> Grid.of(1, 65_536).block(1).run(ctx -> {}));
        assertNames("limit of 2147483647", () -> Grid.of(Integer.MAX_VALUE).run(ctx -> {}));
        assertNames("2^40 threads", () -> Grid.of(1 << 30, 1 << 12).run(ctx -> {}));
    }

    private static void assertNames(String limit, Executable attempt) {
        String message = assertThrows(IllegalArgumentException.class, attempt).getMessage();
        assertTrue(message.contains(limit), message);
    }

    @Test
    void aBadGridInSubmittedWorkThrowsAsOnTheJvm() {
        int[] out = new int[1];
        for (int[] sizes : new int[][] {{0, 1}, {1, 2000}, {70_000, 1}}) {
            sameFault(IllegalArgumentException.class, () -> {
                Grid.of(1, sizes[0]).block(sizes[1]).run(ctx -> out[0] = 1);
                return out;
            });
        }
    }

    @Test
    void whatThreadsCannotDoIsRefused() {
        int[] out = new int[8];
        assertRefused("from inside another", ctx -> Grid.of(1).run(inner -> out[0] = 1));
        assertRefused("no running grid", ctx -> new KernelContext().localBarrier());
        assertRefused("belongs to one thread", ctx -> out[0] = ctx.atomicAdd(new int[2], ctx.localIdx, 1));
        assertRefused("not known when the grid starts", ctx -> ctx.allocateIntLocalArray(ctx.localIdx + 1)[0] = 1);
        assertRefused("inside a loop", ctx -> {
            for (int i = 0; i < out.length; i++) {
                ctx.allocateIntLocalArray(8)[i] = 1;
            }
        });
        assertRefused("not in shared memory", ctx -> out[0] = ctx.mmaLoadAInt8(out, 32)[0]);
        float[] matrix = new float[4];
        float[] product = new float[4];
        assertRefused("library", ctx -> Blas.sgemm(2, 2, 2, 1, matrix, matrix, 0, product));
        assertRefused("not a constant", ctx -> ctx.asyncCopyWaitGroup(out.length));
        refused(Reason.UNSUPPORTED, () -> {
            Counter counter = new Counter();
            Grid.of(2).run(ctx -> counter.count++);
            return counter.count;
        });
        refused(Reason.UNSUPPORTED, () -> {
            try {
                Grid.of(2).run(ctx -> out[ctx.globalIdx] = 1);
                return 0;
            } catch (ArrayIndexOutOfBoundsException e) {
                return 1;
            }
        });
    }

    private void assertRefused(String problem, GridBody body) {
        GpuException refusal = assertThrows(GpuException.class, () -> gpu.launch(Grid.of(32).block(32), body).get());
        assertEquals(Reason.UNSUPPORTED, refusal.getReason(), refusal::getMessage);
        assertTrue(refusal.getMessage().contains(problem), refusal::getMessage);
        assertTrue(refusal.getMessage().contains("GridTest.java:"), refusal::getMessage);
    }

    @Test
    void explainTellsOfTheBlockTheSharedMemoryAndTheChecks() {
        int[] out = new int[64];
        String report = gpu.explain(() -> Grid.of(64).block(32).run(ctx -> {
            out[ctx.globalIdx] = ctx.allocateIntLocalArray(32)[ctx.localIdx];
        })).toString();
        assertTrue(report.contains("blocks of 32 x 1 x 1 threads") && report.contains("128 bytes of shared"), report);
        assertTrue(report.contains("3 of 3 checks"), report);
    }
}
