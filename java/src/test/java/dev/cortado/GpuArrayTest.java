package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.NeedsGpu;
import dev.cortado.testing.TestDevice;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Arrays that stay on the device. */
class GpuArrayTest extends DeviceTest {
    private final int[] values = in.ints(N);

    @Test
    void wrapTakesASnapshotAndUploadsItOnce() {
        int[] host = values.clone();
        try (GpuArray<int[]> array = GpuArray.wrap(host)) {
            host[0]++;
            assertFalse(array.isResident());
            assertArrayEquals(Kernels.plus(values, 1), gpu.submit(() -> Kernels.plus(array.array(), 1)).get());
            assertArrayEquals(Kernels.plus(values, 2), gpu.submit(() -> Kernels.plus(array.toHost().get(), 2)).get());
            assertTrue(array.isResident());
            assertEquals(4L * N, gpu.stats().bytesToDevice());
        }
        assertEquals(0, gpu.stats().deviceBytesInUse());
    }

    @Test
    void allocateGivesZerosAndUploadsNothing() {
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, N)) {
            assertArrayEquals(new int[N], array.toHost(values).get());
            gpu.launch(() -> Kernels.mix(array.array(), 3));
            assertArrayEquals(Kernels.mix(new int[N], 3), array.toHost().get());
            assertEquals(0, gpu.stats().bytesToDevice());
        }
    }

    @Test
    void anEmptyArrayWorks() {
        try (GpuArray<int[]> array = GpuArray.wrap(new int[0])) {
            assertEquals(0, gpu.submit(() -> Kernels.plus(array.array(), 1)).get().length);
            assertEquals(0, array.toHost().get().length);
        }
    }

    @Test
    void writeTakesEffectInOrderAndFreesItsArgument() {
        try (GpuArray<int[]> array = GpuArray.wrap(values)) {
            int[] next = Kernels.ramp(N, 0);
            for (int round = 0; round < 2; round++) {
                int[] old = array.toHost().get();
                GpuFuture<int[]> before = gpu.submit(() -> Kernels.plus(array.array(), 1));
                if (round == 1) {
                    before.get();
                }
                int[] written = next.clone();
                array.write(next);
                Kernels.mix(next, 1);
                assertArrayEquals(Kernels.plus(written, 1), gpu.submit(() -> Kernels.plus(array.array(), 1)).get());
                assertArrayEquals(Kernels.plus(old, 1), before.get());
            }
        }
    }

    @Test
    void returningTheArrayGivesItsContentsAtThatPoint() {
        try (GpuArray<int[]> array = GpuArray.wrap(values)) {
            GpuFuture<int[]> first = gpu.submit(() -> Kernels.mix(array.array(), 1));
            gpu.launch(() -> Kernels.fill(array.array(), 0)).get();
            assertArrayEquals(Kernels.mix(values.clone(), 1), first.get());
        }
    }

    @Test
    void toGpuArrayKeepsAResultWhereItIs() {
        GpuFuture<int[]> future = gpu.submit(() -> Kernels.ramp(N, 0));
        try (GpuArray<int[]> array = future.toGpuArray()) {
            gpu.launch(() -> Kernels.mix(array.array(), 1)).get();
            assertSame(array, future.toGpuArray());
            assertEquals(N, array.length());
            assertEquals(0, gpu.stats().bytesToHost() + gpu.stats().bytesToDevice());
            assertArrayEquals(Kernels.mix(Kernels.ramp(N, 0), 1), array.toHost().get());
        }
        assertEquals(0, gpu.stats().deviceBytesInUse());
        assertThrows(IllegalStateException.class, future::get);
    }

    @Test
    void toGpuArraySnapshotsAResultThatIsOnTheHost() {
        int[] host = values;
        GpuFuture<int[]> future = gpu.submit(() -> Kernels.mix(host, 1));
        try (GpuArray<int[]> array = future.toGpuArray()) {
            int[] expected = future.get().clone();
            host[0]++;
            assertArrayEquals(expected, array.toHost().get());
        }
        assertThrows(IllegalStateException.class, gpu.submit(() -> Kernels.sum(host))::toGpuArray);
    }

    @Test
    void theArrayOfWorkThatFailedEarlyReportsTheFailure() {
        int length = -1;
        GpuFuture<int[]> future = gpu.submit(() -> Kernels.ramp(length, 0));
        try (GpuArray<int[]> array = future.toGpuArray()) {
            GpuException failure = Checks.fails(Kind.KERNEL_THREW, future::get);
            assertSame(failure, Checks.fails(Kind.KERNEL_THREW, array::length));
            assertSame(failure, Checks.fails(Kind.KERNEL_THREW, array.toHost()::get));
            assertSame(failure, Checks.fails(Kind.KERNEL_THREW, gpu.submit(() -> Kernels.sum(array.array()))::get));
        }
    }

    @Test
    void failedWorkPoisonsWhatItWasWritingUntilThatIsOverwritten() {
        try (GpuArray<int[]> array = GpuArray.wrap(values);
                GpuArray<int[]> zeros = GpuArray.allocate(int[].class, N);
                GpuArray<int[]> downstream = GpuArray.wrap(values)) {
            GpuFuture<Void> faulty = gpu.launch(() -> Kernels.divide(array.array(), zeros.array()));
            GpuFuture<Void> reader = gpu.launch(() -> Kernels.mixFrom(downstream.array(), array.array()));
            GpuException failure = Checks.fails(Kind.KERNEL_THREW, faulty::get);
            for (GpuFuture<?> poisoned : List.of(reader, array.toHost(), downstream.toHost())) {
                assertSame(failure, Checks.fails(Kind.KERNEL_THREW, poisoned::get));
            }
            assertArrayEquals(new int[N], zeros.toHost().get());

            array.write(values);
            assertArrayEquals(values, array.toHost().get());
            gpu.launch(() -> Kernels.fill(downstream.array(), 0));
            assertArrayEquals(new int[N], downstream.toHost().get());
        }
    }

    @Test
    void workThatTheDeviceRefusesPoisonsOnlyWhatItHasWritten() {
        try (GpuArray<int[]> written = GpuArray.wrap(values);
                GpuArray<int[]> untouched = GpuArray.wrap(values)) {
            GpuFuture<Void> work = gpu.launch(() -> {
                Kernels.mix(written.array(), 1);
                Kernels.mixInHugeTile(untouched.array());
            });

            GpuException refusal = Checks.fails(Kind.REJECTED, work::get);
            assertEquals(GpuException.Reason.TOO_LARGE, refusal.getReason());
            assertSame(refusal, Checks.fails(Kind.REJECTED, written.toHost()::get));
            assertArrayEquals(values, untouched.toHost().get());
        }
    }

    /** With cores to spare, a second thread makes the driver's calls during such a burst. */
    @Test
    void aBurstOfLaunchesKeepsItsOrderAmongOtherUses() {
        int[] expected = Kernels.ramp(8, 0);
        List<Runnable> checks = new ArrayList<>();
        try (GpuArray<int[]> array = GpuArray.wrap(expected); GpuStream other = gpu.newStream()) {
            for (int i = 0; i < 40_000; i++) {
                int amount = i;
                GpuFuture<Void> launch = gpu.launch(() -> Kernels.mix(array.array(), amount));
                Kernels.mix(expected, amount);
                if (i % 997 == 0) {
                    int[] now = expected.clone();
                    GpuSupplier<int[]> copy = () -> Kernels.plus(array.array(), 0);
                    GpuFuture<int[]> seen =
                            i % 3 == 0 ? array.toHost() : i % 3 == 1 ? gpu.submit(copy) : other.submit(copy);
                    checks.add(() -> assertArrayEquals(now, seen.get()));
                    launch.get();
                }
            }
            assertArrayEquals(expected, array.toHost().get());
        }
        checks.forEach(Runnable::run);
    }

    @Test
    void misuseFailsAtOnce() {
        assertThrows(IllegalArgumentException.class, () -> GpuArray.wrap("text"));
        assertThrows(IllegalArgumentException.class, () -> GpuArray.wrap(new int[1][1]));
        assertThrows(IllegalArgumentException.class, () -> GpuArray.allocate(int[].class, -1));
        GpuArray<int[]> array = GpuArray.wrap(values);
        assertThrows(IllegalStateException.class, array::array);
        assertThrows(IllegalArgumentException.class, () -> array.write(new int[N + 1]));
        assertThrows(IllegalArgumentException.class, () -> array.toHost(new int[N - 1]));
        array.close();
        array.close();
        assertThrows(IllegalStateException.class, array::toHost);
        assertThrows(IllegalStateException.class, array::length);
        assertThrows(IllegalStateException.class, () -> array.write(values));
        assertThrows(IllegalStateException.class, () -> gpu.submit(() -> Kernels.plus(array.array(), 1)));
    }

    @Test
    void executorsOnOneDeviceShareAnArray() {
        try (GpuArray<int[]> array = GpuArray.wrap(values)) {
            try (GpuExecutor other = TestDevice.open()) {
                other.launch(() -> Kernels.mix(array.array(), 1));
                gpu.launch(() -> Kernels.mix(array.array(), 2));
                other.launch(() -> Kernels.mix(array.array(), 3));
            }
            gpu.launch(() -> Kernels.mix(array.array(), 4));
            int[] expected = values.clone();
            IntStream.rangeClosed(1, 4).forEach(amount -> Kernels.mix(expected, amount));
            assertArrayEquals(expected, array.toHost().get());
        }
    }

    @Test
    @NeedsGpu
    void anArrayBelongsToOneDevice() {
        try (GpuArray<int[]> array = GpuArray.wrap(values);
                GpuExecutor other = GpuExecutor.open(GpuDevice.simulator())) {
            gpu.launch(() -> Kernels.mix(array.array(), 1));
            assertThrows(IllegalStateException.class, () -> other.launch(() -> Kernels.mix(array.array(), 1)));
        }
    }
}
