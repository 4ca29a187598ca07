package dev.cortado;

import static dev.cortado.Checks.fails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.GpuException.Reason;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.ops.Blas;
import dev.cortado.ops.Fft;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.Trial;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GraphTest extends DeviceTest {
    private GpuStream stream;

    @BeforeEach
    void openStream() {
        stream = gpu.newStream();
    }

    static void add(int[] values, int amount) {
        for (int i = 0; i < values.length; i++) values[i] += amount;
    }

    /** Has temporaries, a host loop, and an element that host code stores. */
    static void smooth(int[] from, int[] to, int rounds) {
        int[] current = from;
        for (int round = 0; round < rounds; round++) {
            int[] next = new int[from.length];
            for (int i = 1; i < next.length; i++) next[i] = current[i - 1] + current[i];
            next[0] = rounds + round;
            current = next;
        }
        for (int i = 0; i < to.length; i++) to[i] = current[i];
    }

    private void replaysAsOnTheJvm(GpuGraph graph, GpuRunnable work, double tolerance) {
        Trial trial = Trial.ofEffect(work);
        long replays = gpu.stats().graphLaunches();
        trial.requireSuccess(graph.replay(work), tolerance);
        assertEquals(replays + 1, gpu.stats().graphLaunches());
    }

    @Test
    void captureRunsNothingAndHeapArraysAreCopiedAtEachReplay() {
        int[] values = new int[N];
        try (GpuGraph graph = stream.capture(() -> add(values, 2))) {
            assertEquals(0, gpu.stats().kernelLaunches());
            graph.replay().get();
            values[7] = 100;
            graph.replay();
            graph.replay().get();
        }
        assertArrayEquals(IntStream.range(0, N).map(i -> i == 7 ? 104 : 6).toArray(), values);
        GpuStats stats = gpu.stats();
        assertEquals(List.of(3L, 3L), List.of(stats.graphLaunches(), stats.kernelLaunches()));
        assertEquals(List.of(12L * N, 12L * N), List.of(stats.bytesToDevice(), stats.bytesToHost()));
        assertEquals(0, stats.deviceBytesInUse());
    }

    @Test
    void residentArraysStayAndReplaysInFlightKeepTheirOwnScalars() {
        try (GpuArray<int[]> counts = GpuArray.allocate(int[].class, N);
                GpuGraph graph = stream.capture(adding(counts, 1))) {
            long compilations = gpu.stats().compilations();
            for (int amount = 1; amount <= 500; amount++) {
                graph.replay(adding(counts, amount));
            }
            graph.replay();
            gpu.launch(adding(counts, 7)).get();
            assertEquals(0, gpu.stats().bytesToDevice() + gpu.stats().bytesToHost());
            assertEquals(compilations, gpu.stats().compilations());
            assertTrue(Arrays.stream(counts.toHost().get()).allMatch(count -> count == 125_250 + 500 + 7));
        }
    }

    @Test
    void newArraysShapesAndAliasing() {
        try (GpuGraph graph = stream.capture(smoothing(new int[N], new int[N], 3))) {
            for (int[] shape : new int[][] {{N, 3}, {N, 3}, {N, 6}, {40_000, 2}, {1, 0}, {N, 3}}) {
                int[] from = in.ints(shape[0]);
                replaysAsOnTheJvm(graph, smoothing(from, new int[from.length], shape[1]), 0);
                replaysAsOnTheJvm(graph, smoothing(from, from, shape[1]), 0);
            }
            assertTrue(gpu.stats().deviceBytesInUse() <= 5L * N * Integer.BYTES, "old shapes were kept");
            replaysAsOnTheJvm(graph, () -> add(new int[0], 1), 0);
        }
    }

    @Test
    void newFactorsBuffersAndShapesForALibrary() {
        try (GpuGraph graph = stream.capture(product(8, 1, 0))) {
            for (float[] values : new float[][] {{8, 1, 0}, {8, 2, 0}, {8, 2, 3}, {8, 0, 1}, {40, 1, 1}, {8, 1, 0}}) {
                replaysAsOnTheJvm(graph, product((int) values[0], values[1], values[2]), 1e-5);
            }
        }
    }

    @Test
    void aNewResidentArrayTakesThePlaceOfAClosedOne() {
        GpuArray<int[]> first = GpuArray.allocate(int[].class, N);
        try (GpuArray<int[]> second = GpuArray.allocate(int[].class, N);
                GpuGraph graph = stream.capture(adding(first, 1))) {
            GpuFuture<Void> inFlight = graph.replay();
            first.close();
            inFlight.get();
            assertThrows(IllegalStateException.class, graph::replay);
            graph.replay(adding(second, 5)).get();
            assertEquals(5, second.toHost().get()[N - 1]);
        }
    }

    @Test
    void aKernelExceptionFailsThatReplayAlone() {
        int[] from = in.ints(N), good = in.permutation(N), bad = good.clone();
        bad[500] = N + 4;
        try (GpuGraph graph = stream.capture(() -> Kernels.gather(from, good, new int[N]))) {
            List<GpuFuture<Void>> replays = new ArrayList<>();
            for (int round = 0; round < 12; round++) {
                int[] indices = round % 3 == 1 ? bad : good;
                replays.add(graph.replay(() -> Kernels.gather(from, indices, new int[N])));
            }
            for (int round = 0; round < 12; round++) {
                if (round % 3 == 1) {
                    Throwable cause = fails(Kind.KERNEL_THREW, replays.get(round)::get).getCause();
                    assertEquals("Index 1035 out of bounds for length 1031", cause.getMessage());
                } else {
                    replays.get(round).get();
                }
            }
            int[] to = new int[N];
            fails(Kind.KERNEL_THREW, graph.replay(() -> Kernels.gather(from, bad, to))::get);
            assertArrayEquals(new int[N], to);
            bad[500] = 0;
            graph.replay().get();
            assertEquals(from[0], to[500]);
        }
    }

    @Test
    void aFailedReplayPoisonsWhatItWasWriting() {
        int[] indices = {0, 9};
        try (GpuArray<int[]> to = GpuArray.allocate(int[].class, 2);
                GpuGraph failing = stream.capture(() -> Kernels.gather(indices, indices, to.array()));
                GpuGraph reading = stream.capture(adding(to, 1))) {
            failing.replay();
            fails(Kind.KERNEL_THREW, reading.replay()::get);
            to.write(new int[2]);
            reading.replay().get();
            assertArrayEquals(new int[] {1, 1}, to.toHost().get());
        }
    }

    @Test
    void anExceptionOfHostCodeArrivesWithEachReplay() {
        float[] x = new float[8];
        try (GpuGraph graph = stream.capture(() -> Fft.forward(x, x, 5, 1))) {
            assertInstanceOf(IllegalArgumentException.class, fails(Kind.KERNEL_THREW, graph.replay()::get).getCause());
        }
    }

    @Test
    void hostCodeSeesAnInputThatHasChanged() {
        int[] settings = {1}, from = in.ints(N), to = new int[N];
        GpuRunnable work = () -> smooth(from, to, settings[0]);
        try (GpuGraph graph = stream.capture(work)) {
            replaysAsOnTheJvm(graph, work, 0);
            settings[0] = 4;
            replaysAsOnTheJvm(graph, work, 0);
        }
    }

    @Test
    void gridsLoopsAndLibraryCallsShareAGraph() {
        float[] x = in.floats(64), y = in.floats(64);
        GpuRunnable work = () -> {
            for (int round = 0; round < 3; round++) {
                Grid.of(64).block(64).run(ctx -> {
                    float[] tile = ctx.allocateFloatLocalArray(64);
                    tile[ctx.localIdx] = x[ctx.localIdx];
                    ctx.localBarrier();
                    x[ctx.localIdx] = tile[63 - ctx.localIdx];
                });
                Blas.saxpy(64, 2, x, y);
                for (int i = 0; i < 64; i++) x[i] += y[i];
            }
        };
        try (GpuGraph graph = stream.capture(work)) {
            replaysAsOnTheJvm(graph, work, 1e-5);
        }
        GridBody calling = ctx -> Blas.saxpy(1, 1, x, y);
        String message = fails(Kind.REJECTED, () -> gpu.launch(Grid.of(32), calling)).getMessage();
        assertTrue(message.contains("a grid's thread calls a library"), message);
    }

    @Test
    void aValueCanPassBetweenStepsInAnArray() {
        float[] x = in.floats(N);
        GpuRunnable normalise = () -> {
            float[] norm = new float[1];
            Blas.snrm2(x.length, x, norm);
            for (int i = 0; i < x.length; i++) x[i] /= norm[0];
        };
        try (GpuGraph graph = stream.capture(normalise)) {
            replaysAsOnTheJvm(graph, normalise, 1e-5);
        }
    }

    @Test
    void workThatCannotBeOneGraphIsRefusedAndHarmsNothing() {
        Schedules.force("on the host");
        try (GpuArray<int[]> values = GpuArray.wrap(new int[] {1, 2, 3})) {
            GpuException refusal = fails(Kind.REJECTED, () -> stream.capture(() -> {
                Kernels.reverseTwice(values.array(), Kernels.sum(values.array()));
            }));
            assertEquals(Reason.UNSUPPORTED, refusal.getReason());
            assertTrue(refusal.getMessage().contains("needs a value that the device computes"), refusal::getMessage);
            try (GpuGraph graph = stream.capture(repeating(values, 2))) {
                String message = fails(Kind.REJECTED, graph.replay(repeating(values, 1 << 20))::get).getMessage();
                assertTrue(message.contains("more than 20000 steps"), message);
                graph.replay(repeating(values, 2)).get();
            }
            assertArrayEquals(new int[] {3, 4, 5}, values.toHost().get());
        }
    }

    @Test
    void otherThreadsKeepWorkingDuringCaptures() {
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> others = CompletableFuture.runAsync(() -> {
            do {
                int[] values = new int[N];
                stream.launch(() -> add(values, 3)).get();
                assertEquals(3, values[N - 1]);
                // Closing a stream destroys its library handles, which synchronises the whole context.
                try (GpuStream brief = gpu.newStream()) {
                    brief.launch(product(4, 1, 1)).get();
                }
            } while (!done.get());
        }, Checks.OWN_THREAD);
        try {
            for (int round = 0; round < 40; round++) {
                try (GpuGraph graph = stream.capture(product(8, 1, 0))) {
                    replaysAsOnTheJvm(graph, product(8, 2, 1), 1e-5);
                }
            }
        } finally {
            done.set(true);
        }
        others.join();
    }

    @Test
    void scalarsThatOnlyKernelsUseChangeAsThoseThatSteerHostCodeDo() {
        int[] values = Kernels.ramp(N, 0);
        float[] reals = new float[N];
        try (GpuGraph graph = stream.capture(steps(values, reals, 0, 0, 1))) {
            for (int[] with : new int[][] {{1, 2, 1}, {-3, 2, 1}, {-3, 5, 3}, {4, -1, 3}, {4, -1, 3}, {0, 0, 1}}) {
                replaysAsOnTheJvm(graph, steps(values, reals, with[0], with[1], with[2]), 0);
            }
        }
    }

    private static GpuRunnable steps(int[] values, float[] reals, int amount, float factor, int rounds) {
        return () -> {
            Kernels.reverseTwice(values, rounds);
            Kernels.mix(values, amount);
            for (int i = 0; i < reals.length; i++) reals[i] = factor * values[N - 1 - i] + rounds;
        };
    }

    @Test
    void aReplaySeesRowsThatWereSwappedOrReplaced() {
        int[][] rows = {Kernels.ramp(N, 0), new int[N]};
        int[][] expected = {rows[0].clone(), new int[N]};
        try (GpuGraph graph = stream.capture(() -> Kernels.mixFrom(rows[1], rows[0]))) {
            for (int round = 0; round < 4; round++) {
                graph.replay().get();
                Kernels.mixFrom(expected[1], expected[0]);
                assertArrayEquals(expected, rows);
                for (int[][] pair : new int[][][] {rows, expected}) {
                    int[] first = round == 2 ? Kernels.ramp(N, 9) : pair[0];
                    pair[0] = pair[1];
                    pair[1] = first;
                }
            }
        }
        assertEquals(4, gpu.stats().graphLaunches());
    }

    @Test
    void aGraphIsFreedByCloseByItsStreamOrByTheCleaner() {
        int[] values = new int[N];
        GpuGraph closed = stream.capture(() -> add(values, 1));
        closed.replay();
        closed.close();
        closed.close();
        assertEquals(1, values[0]);
        assertThrows(IllegalStateException.class, closed::replay);

        stream.capture(() -> add(values, 1)).replay();
        Checks.afterCollection("the graph was freed", () -> gpu.stats().deviceBytesInUse() == 0);
        assertEquals(2, values[0]);

        GpuGraph orphan = stream.capture(() -> add(values, 1));
        stream.close();
        assertEquals(0, gpu.stats().deviceBytesInUse());
        assertThrows(IllegalStateException.class, orphan::replay);
        orphan.close();
    }

    @Test
    void withoutADeviceReplaysFailOrFallBack() {
        int[] values = new int[3];
        try (GpuExecutor absent = GpuExecutor.open(4096);
                GpuGraph graph = absent.newStream().capture(() -> add(values, 1))) {
            fails(Kind.NO_DEVICE, graph.replay()::get);
        }
        try (GpuExecutor lenient = GpuExecutor.builder().device(GpuDevice.simulator()).fallbackToJvm(true).open();
                GpuGraph graph = lenient.newStream().capture(() -> values[0] += Arrays.toString(values).length())) {
            graph.replay().get();
            assertEquals(9, values[0]);
            assertEquals(1, lenient.stats().jvmFallbacks());
        }
    }

    private static GpuRunnable adding(GpuArray<int[]> values, int amount) {
        return () -> add(values.array(), amount);
    }

    private static GpuRunnable repeating(GpuArray<int[]> values, int rounds) {
        return () -> Kernels.reverseTwice(values.array(), rounds);
    }

    private static GpuRunnable smoothing(int[] from, int[] to, int rounds) {
        return () -> smooth(from, to, rounds);
    }

    private GpuRunnable product(int n, float alpha, float beta) {
        float[] a = in.floats(n * n), c = in.floats(n * n);
        return () -> {
            for (int i = 0; i < a.length; i++) a[i] += alpha;
            Blas.sgemm(n, n, n, alpha, a, a, beta, c);
        };
    }
}
