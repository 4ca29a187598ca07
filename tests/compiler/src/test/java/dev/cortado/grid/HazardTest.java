package dev.cortado.grid;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuDevice;
import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.Grid;
import dev.cortado.GridBody;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the simulator reports of threads that cooperate wrongly. */
class HazardTest {
    private static final Grid GRID = Grid.of(128).block(64);

    private final GpuExecutor simulator = GpuExecutor.open(GpuDevice.simulator());
    private final int[] out = new int[128];

    @AfterEach
    void close() {
        simulator.close();
    }

    /** The two lines are counted from the caller's, in either order. */
    private void assertReports(String kind, int firstLine, int secondLine, GridBody body) {
        int base = StackWalker.getInstance().walk(frames -> frames.skip(1).findFirst()).orElseThrow().getLineNumber();
        GpuException failure = assertThrows(GpuException.class, () -> simulator.launch(GRID, body).get());
        assertEquals(GpuException.Kind.KERNEL_THREW, failure.getKind(), failure::toString);
        String message = assertInstanceOf(IllegalStateException.class, failure.getCause()).getMessage();
        assertTrue(message.startsWith(kind), message);
        List<Integer> lines = Pattern.compile("HazardTest.java:(\\d+)").matcher(message).results()
                .map(match -> Integer.parseInt(match.group(1)) - base).sorted().toList();
        assertEquals(List.of(firstLine, secondLine), lines, message);
        simulator.launch(GRID, ctx -> out[ctx.globalIdx] = 1).get();
    }

    @Test
    void aReadOfAnotherThreadsWrite() {
        assertReports("shared-memory race", 2, 3, ctx -> {
            int[] tile = ctx.allocateIntLocalArray(64);
            tile[ctx.localIdx] = ctx.globalIdx;
            out[ctx.globalIdx] = tile[63 - ctx.localIdx];
        });
    }

    @Test
    void aWriteOverWhatOthersAreStillReading() {
        assertReports("shared-memory race", 3, 5, ctx -> {
            int[] tile = ctx.allocateIntLocalArray(64);
            for (int round = 0; round < out.length; round++) {
                tile[ctx.localIdx] = round;
                ctx.localBarrier();
                out[ctx.globalIdx] += tile[ctx.localIdx ^ 1];
            }
        });
    }

    @Test
    void twoWrites() {
        assertReports("shared-memory race", 2, 2, ctx -> {
            int[] tile = ctx.allocateIntLocalArray(64);
            tile[ctx.localIdx / 2] = ctx.localIdx;
        });
    }

    @Test
    void anAtomicAndAPlainRead() {
        assertReports("shared-memory race", 2, 3, ctx -> {
            int[] tile = ctx.allocateIntLocalArray(1);
            ctx.atomicAdd(tile, 0, 1);
            out[ctx.globalIdx] = tile[0];
        });
    }

    @Test
    void aCopyThatIsNotWaitedFor() {
        int[] source = new int[64];
        assertReports("shared-memory race: the asynchronous copy", 2, 6, ctx -> {
            int[] tile = ctx.allocateIntLocalArray(64);
            ctx.asyncCopyToLocal(tile, ctx.localIdx, source, ctx.localIdx);
            ctx.asyncCopyCommit();
            ctx.asyncCopyWaitGroup(1);
            ctx.localBarrier();
            out[ctx.globalIdx] = tile[0];
        });
    }

    @Test
    void twoDifferentBarriers() {
        assertReports("divergent barrier", 2, 4, ctx -> {
            if (ctx.localIdx < 32) {
                ctx.localBarrier();
            } else {
                ctx.globalBarrier();
            }
        });
    }

    @Test
    void aBarrierThatSomeThreadsSkip() {
        assertReports("divergent barrier", 1, 5, ctx -> {
            if (ctx.globalIdx >= 100) {
                return;
            }
            out[ctx.globalIdx] = 1;
            ctx.localBarrier();
        });
    }

    @Test
    void aWarpOperationThatSomeLanesSkip() {
        assertReports("divergent warp operation", 2, 4, ctx -> {
            if (ctx.localIdx < 16) {
                out[ctx.globalIdx] = ctx.simdSum(1);
            }
            ctx.localBarrier();
        });
    }

    @Test
    void tensorCoresWithoutTheWholeWarp() {
        assertReports("divergent warp operation", 2, 3, ctx -> {
            int[] tile = ctx.allocateIntLocalArray(128);
            if (ctx.localIdx < 48) {
                out[ctx.globalIdx] = ctx.mmaLoadAInt8(tile, 32)[0];
            }
        });
    }

    @Test
    void threadsMayRaceToWriteOneValue() {
        simulator.launch(GRID, ctx -> {
            int[] flag = ctx.allocateIntLocalArray(1);
            if (ctx.globalIdx > 70) {
                flag[0] = 1;
            }
            ctx.localBarrier();
            out[ctx.globalIdx] = flag[0];
        }).get();
        assertEquals(List.of(0, 1), List.of(out[63], out[64]));
    }
}
