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
import dev.cortado.GpuStream;
import dev.cortado.GpuSupplier;
import dev.cortado.Grid;
import dev.cortado.KernelReport;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.Prediction;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** What {@code explain} says of the arguments that it is given. Each check of the harness holds that against a run. */
class DryRunTest extends DeviceTest {
    private final int[] a = in.ints(N, 0, 256);
    private final int[] b = new int[N];

    @Override
    protected GpuExecutor.Builder settings() {
        return super.settings().profiling(true);
    }

    /** Each of {@code lines} is a whole line but for its indent, with {@code *} for any text. */
    private static void says(KernelReport report, String... lines) {
        for (String line : lines) {
            String pattern = "(?m)^ *" + Pattern.quote(line).replace("*", "\\E.*\\Q") + "$";
            assertTrue(Pattern.compile(pattern).matcher(report.toString()).find(), () -> line + "\nin\n" + report);
        }
    }

    private void isRefusedAsAGraphInTheSameWords(GpuRunnable work, String line) {
        try (GpuStream stream = gpu.newStream()) {
            String message = assertThrows(GpuException.class, () -> stream.capture(work)).getMessage();
            assertTrue(message.matches("(?s)" + line + ": the work cannot be captured: .*"), message);
            says(gpu.explain(work), "graph: *" + message.lines().findFirst().orElseThrow().split(": ", 2)[1]);
        }
    }

    @Test
    void oneLoop() {
        GpuRunnable work = () -> Steps.turn(a, b);
        says(gpu.explain(work),
                "copy at Steps.java:8: 4,124 bytes to the device",
                "kernel turn_* at Steps.java:8: 1 launch of *threads*",
                "copy at Steps.java:8: 4,124 bytes to the host",
                "in all: 1 launch, 0 waits, 4,124 bytes to the device, 4,124 bytes to the host",
                "graph: nothing stops a capture");
        sameEffect(work);
    }

    @Test
    void aGridHasItsBlocksAndThreads() {
        GpuRunnable work = () -> Grid.of(1024).block(128).run(ctx -> b[ctx.globalIdx] = 1);
        says(gpu.explain(work), "kernel * at DryRunTest.java:*: 1 launch of 8 blocks of 128 threads");
        sameEffect(work);
    }

    @Test
    void aLoopOnTheHostIsCountedForItsBound() {
        Schedules.force("on the host");
        says(gpu.explain(() -> Steps.rounds(a, b, 12_000)), "in all: 24,000 launches, 0 waits, *");
        says(gpu.explain(() -> Steps.rounds(a, b, 0)), "in all: 0 launches, 0 waits, 0 bytes to the device, *");
        sameEffect(() -> Steps.rounds(a, b, 3));
    }

    @Test
    void smallRoundsAreOneLaunch() {
        says(gpu.explain(() -> Steps.rounds(a, b, 2000)), "loop at *: in order on the device",
                "in all: 1 launch, 0 waits, *");
        sameEffect(() -> Steps.rounds(a, b, 3));
    }

    @Test
    void aBoundOnTheHeapIsRead() {
        Schedules.force("on the host");
        int[] rounds = {4};
        GpuRunnable work = () -> Steps.rounds(a, b, rounds[0]);
        says(gpu.explain(work), "in all: 8 launches, 0 waits, *", "graph: nothing stops a capture");
        rounds[0] = 2;
        says(gpu.explain(work), "in all: 4 launches, *");
        sameEffect(work);
    }

    @Test
    void countingStopsAtALimit() {
        Schedules.force("on the host");
        GpuRunnable work = () -> Steps.rounds(a, b, Integer.MAX_VALUE);
        says(gpu.explain(work), "in all, more than: *", "counting stops at 100,000 launches, *");
        isRefusedAsAGraphInTheSameWords(work, "Steps.java:\\d+");
    }

    @Test
    void whatDependsOnAValueFromTheDeviceIsNamedAndTheRestIsCounted() {
        Schedules.force("on the host");
        int[] last = new int[N];
        GpuRunnable work = () -> Steps.untilSmall(a, b, last);
        says(gpu.explain(work),
                "wait at Steps.java:13: 1 time, for a value on the device",
                "the value that is read from the device at Steps.java:13 decides:",
                "the launches, if any, of the loops at *Steps.java:8*",
                "kernel * at Steps.java:29: 1 launch of *",
                "apart from that: *");
        isRefusedAsAGraphInTheSameWords(work, "Steps.java:13");
        sameEffect(work);
    }

    @Test
    void aValueThatOnlyBecomesTheResultDecidesNothing() {
        GpuSupplier<Integer> work = () -> Steps.sum(a) > 5 ? Steps.sum(a) / 3 : -1;
        GpuSupplier<Double> mean = () -> Steps.sum(a) / (double) a.length;
        says(gpu.explain(mean), "in all: *");
        assertFalse(gpu.explain(mean).toString().contains("decides"));
        same(mean);
        same(work);
    }

    @Test
    void waitsAndStoresAreCountedByLine() {
        Schedules.force("on the host");
        GpuRunnable work = () -> Steps.oneByOne(a, b, 20);
        says(gpu.explain(work),
                "wait at Steps.java:39: 20 times, *",
                "store at Steps.java:39: 20 copies from the host");
        sameEffect(work);
    }

    @Test
    void aLoopThatMightNeverEndWaitsForOneThatMayThrow() {
        GpuRunnable work = () -> Steps.gatherThenFollow(a, b);
        says(gpu.explain(work),
                "wait at Steps.java:45: 1 time, to learn whether an earlier loop threw",
                "a kernel checks its data as it runs, and this assumes that the checks pass");
        isRefusedAsAGraphInTheSameWords(work, "Steps.java:45");
        sameEffect(work);
    }

    @Test
    void aRefusalOfTheseArgumentsIsForetold() {
        int[] other = b;
        assertFalse(gpu.explain(() -> Steps.shift(a, other)).toString().contains("refused"));
        GpuSupplier<int[]> inPlace = () -> {
            Steps.shift(other, b);
            return b;
        };
        says(gpu.explain(inPlace), "refused (LOOP_DEPENDENCE): Steps.java:33: *");
        refused(GpuException.Reason.LOOP_DEPENDENCE, inPlace);
    }

    @Test
    void anExceptionInHostCodeIsForetold() {
        int[] none = {};
        says(gpu.explain(() -> Steps.rounds(a, b, none[0])), "throws java.lang.ArrayIndexOutOfBoundsException");
    }

    @Test
    void anArrayOnTheDeviceMovesOnceAndIsNotRead() {
        try (GpuArray<int[]> from = GpuArray.wrap(a); GpuArray<int[]> to = GpuArray.wrap(b)) {
            GpuRunnable work = () -> Steps.turn(from.array(), to.array());
            says(gpu.explain(work), "in all: 1 launch, 0 waits, 8,248 bytes to the device, 0 bytes to the host");
            Prediction.launch(gpu, work);
            says(gpu.explain(work), "in all: 1 launch, 0 waits, 0 bytes to the device, 0 bytes to the host");
            says(gpu.explain(() -> Steps.rounds(a, b, from.array()[0])), "the value that is read from the device *");
        }
    }

    @Test
    void itChangesNothingAndNeedsNoOpenExecutor() {
        int[] before = a.clone();
        GpuRunnable work = () -> Steps.oneByOne(a, b, 3);
        String report = gpu.explain(work).toString();
        assertArrayEquals(before, a);
        assertEquals(0, gpu.stats().kernelLaunches() + gpu.stats().bytesToDevice() + gpu.stats().deviceBytesInUse());
        gpu.close();
        assertEquals(report.lines().count(), gpu.explain(work).toString().lines().count());
    }
}
