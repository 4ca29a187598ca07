package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import dev.cortado.GpuException.Kind;
import dev.cortado.testing.TestDevice;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import org.junit.jupiter.api.Test;

/** Running on the JVM what cannot run on a device. */
class FallbackTest extends FallbackFixture {
    @Test
    void workThatCompilesStillRunsOnTheDevice() {
        assertArrayEquals(Kernels.ramp(N, 0), gpu.submit(() -> Kernels.ramp(N, 0)).get());
        assertEquals(1, gpu.stats().kernelLaunches());
        assertEquals(0, gpu.stats().jvmFallbacks());
    }

    @Test
    void refusedWorkRunsInOrderAndIsLoggedOnceAndCounted() {
        int[] expected = Kernels.ramp(N, 0);
        try (GpuArray<int[]> array = GpuArray.wrap(expected)) {
            for (int i = 0; i < 3; i++) {
                gpu.launch(() -> Kernels.mix(array.array(), 1));
                gpu.launch(() -> Kernels.recurrence(array.array()));
                Kernels.recurrence(Kernels.mix(expected, 1));
            }
            assertArrayEquals(expected, array.toHost().get());
        }
        assertEquals(3, gpu.stats().jvmFallbacks());
        assertEquals(1, logs.containing("running on the JVM").size());
    }

    @Test
    void aRefusedStageRunsOnTheJvmAndTheChainReturnsToTheDevice() {
        int[] result = gpu.submit(() -> Kernels.ramp(N, 0))
                .thenApplyGpu(Kernels::recurrence)
                .thenApplyGpu(a -> Kernels.plus(a, 1))
                .get();
        assertArrayEquals(Kernels.plus(Kernels.recurrence(Kernels.ramp(N, 0)), 1), result);
        assertEquals(1, gpu.stats().jvmFallbacks());
        assertEquals(2, gpu.stats().kernelLaunches());
    }

    @Test
    void workRefusedForItsValuesFallsBackToo() {
        int[] expected = Kernels.mix(Kernels.ramp(N, 0), 1);
        try (GpuArray<int[]> from = GpuArray.wrap(expected)) {
            GpuArray<int[]> to = from;
            GpuFuture<int[]> chain =
                    gpu.submit(() -> Kernels.shift(from.array(), to.array())).thenApplyGpu(a -> Kernels.plus(a, 1));
            Kernels.shift(expected, expected);
            assertArrayEquals(Kernels.plus(expected, 1), chain.get());
            assertArrayEquals(expected, from.toHost().get());
        }
        assertEquals(1, gpu.stats().jvmFallbacks());
    }

    static final class Settings {
        int amount = 1;
        int[] data;
    }

    @Test
    void workThatFallsBackBehindOtherWorkHasTheFieldsThatItHadAtSubmit() {
        int[] values = new int[N];
        Settings settings = new Settings();
        settings.data = values;
        gpu.launch(() -> Kernels.sumOfSome(Kernels.churn(50_000)));
        GpuFuture<Void> done = gpu.launch(() -> {
            for (int i = 1; i < values.length; i++) values[i] = settings.data[i - 1] + settings.amount;
        });
        settings.amount = 1000;
        done.get();
        assertArrayEquals(Kernels.ramp(N, 0), values);
        assertEquals(1, gpu.stats().jvmFallbacks());
    }

    static int[][] doubled(int[][] rows) {
        for (int row = 0; row < rows.length; row++) {
            for (int i = 0; i < rows[row].length; i++) rows[row][i] *= 2;
        }
        return rows;
    }

    @Test
    void aStageThatIsHandedOneRowTwiceFallsBackOrFailsItsFuture() {
        int[] row = {1, 2, 3};
        int[][] rows = {row, row};
        int[] other = new int[N];
        GpuSupplier<int[][]> handOver = () -> {
            Kernels.fill(other, rows[0][1]);
            return rows;
        };
        try (GpuExecutor strict = TestDevice.open()) {
            GpuFuture<int[][]> given = strict.submit(handOver);
            given.get();
            Checks.fails(Kind.REJECTED, given.thenApplyGpu(FallbackTest::doubled)::get);
        }
        gpu.submit(handOver).thenApplyGpu(FallbackTest::doubled).get();
        assertArrayEquals(new int[] {4, 8, 12}, row);
        assertEquals(1, gpu.stats().jvmFallbacks());
    }

    @Test
    void workThatIsTooLargeForTheDeviceFallsBackEveryTime() {
        int[] expected = Kernels.ramp(32, 0);
        try (GpuArray<int[]> array = GpuArray.wrap(expected)) {
            GpuRunnable work = () -> Kernels.mixInHugeTile(array.array());
            gpu.launch(work);
            gpu.launch(work);
            try (GpuGraph graph = gpu.newStream().capture(work)) {
                graph.replay().get();
            }
            Kernels.mix(Kernels.mix(Kernels.mix(expected, 1), 1), 1);
            assertArrayEquals(expected, array.toHost().get());
        }
        assertEquals(3, gpu.stats().jvmFallbacks());
        assertEquals(1, logs.containing("bytes of shared memory").size());
    }

    /** Threads that wait at a barrier each have a Java thread of their own. */
    @Test
    void everyThreadOfAGridSeesTheSameGpuArrays() {
        GpuExecutor absent = absent();
        try (GpuArray<int[]> array = GpuArray.wrap(new int[] {1, 2, 3, 4})) {
            absent.launch(Grid.of(4).block(4), ctx -> {
                int mirrored = array.array()[3 - ctx.localIdx];
                ctx.localBarrier();
                array.array()[ctx.localIdx] = mirrored;
            }).get();
            assertArrayEquals(new int[] {4, 3, 2, 1}, array.toHost().get());
        }
    }

    @Test
    void inAGridToHostMeansTheSameAsArray() {
        GpuExecutor absent = absent();
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, 4)) {
            absent.launch(Grid.of(4).block(4), ctx -> {
                ctx.localBarrier();
                array.toHost().get()[ctx.localIdx] = ctx.localIdx + 1;
            }).get();
            assertArrayEquals(new int[] {1, 2, 3, 4}, array.toHost().get());
        }
    }

    @Test
    void withoutADeviceEverythingRunsOnTheJvm() throws NoSuchMethodException {
        GpuExecutor absent = absent();
        Method mix = Kernels.class.getDeclaredMethod("mix", int[].class, int.class);
        ByteBuffer buffer = absent.allocatePageLocked(4 * N);
        buffer.asIntBuffer().put(Kernels.ramp(N, 0));
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, N)) {
            absent.upload(buffer, array);
            absent.submitWithArgs(mix, array, 1);
            int sum = absent.submit(() -> Kernels.plus(array.array(), 1)).thenApplyGpu(Kernels::sum).get();
            absent.download(array, buffer).get();
            int[] expected = Kernels.mix(Kernels.ramp(N, 0), 1);
            assertEquals(Kernels.sum(expected) + N, sum);
            assertEquals(IntBuffer.wrap(expected), buffer.asIntBuffer());
        }
        GpuException thrown = Checks.fails(Kind.KERNEL_THREW, absent.submit(() -> Kernels.ramp(-N, 0))::get);
        assertInstanceOf(NegativeArraySizeException.class, thrown.getCause());
        assertEquals(4, absent.stats().jvmFallbacks());
        assertEquals(1, logs.containing("no CUDA device available").size());
    }
}
