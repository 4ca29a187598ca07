package dev.cortado;

import static dev.cortado.Checks.fails;
import static dev.cortado.Kernels.mix;
import static dev.cortado.Kernels.ramp;
import static dev.cortado.Kernels.sum;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.cortado.GpuException.Kind;
import dev.cortado.testing.TestDevice;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Primitive arrays under {@code keep}. */
class KeepTest extends KeepFixture {
    private static int[] viaStatic;

    private final int[] a = ramp(N, 1);

    static final class State {
        int[] front = ramp(N, 0);
        int[] back = new int[N];
        final List<int[]> extra = List.of(new int[N]);
        final Map<String, int[]> named = new HashMap<>(Map.of("bias", new int[N]));
        final StringBuilder log = new StringBuilder();
        int step = 3;

        void advance() {
            for (int i = 0; i < N; i++) back[i] = front[(i + 1) % N] + step;
            int[] old = front;
            front = back;
            back = old;
        }
    }

    record Pair(int[] values, int total) {}

    @Test
    void workMovesNothingAndCloseBringsBackOnlyWhatWasWritten() {
        int[] b = ramp(N, 7);
        int[] expected = a.clone();
        GpuResidency kept = gpu.keep(a, b);
        assertEquals(8 * N, kept.bytes());
        assertEquals(8 * N, gpu.stats().bytesToDevice());
        for (int round = 0; round < 3; round++) {
            movesNothing(() -> gpu.launch(() -> Kernels.mixFrom(a, b)).get());
            Kernels.mixFrom(expected, b);
        }
        assertArrayEquals(ramp(N, 1), a);
        assertFalse(gpu.explain(() -> Kernels.mixFrom(a, b)).toString().contains("4000 bytes"));
        assertEquals(4 * N, bytesDown(kept::close));
        assertArrayEquals(expected, a);
        assertEquals(0, kept.bytes());
        kept.close();
        assertThrows(IllegalStateException.class, kept::toHost);
        assertThrows(IllegalStateException.class, () -> kept.write(a));
        assertArrayEquals(mix(expected, 2), gpu.submit(() -> mix(a, 2)).get());
    }

    @Test
    void fieldsAreFollowedAndScalarsAreReadAtEachSubmit() {
        State state = new State();
        State twin = new State();
        try (GpuResidency kept = gpu.keep(state)) {
            assertEquals(16 * N, kept.bytes());
            for (int step = 0; step < 3; step++) {
                state.step = step;
                twin.step = step;
                state.log.append("step");
                state.named.put("step " + step, new int[1]);
                movesNothing(() -> gpu.launch(state::advance).get());
                twin.advance();
            }
        }
        assertArrayEquals(twin.front, state.front);
        assertArrayEquals(twin.back, state.back);
    }

    @Test
    void anyPathAnyStreamAndAnyExecutorUseTheDevicesCopyInOrder() {
        viaStatic = a;
        int[] expected = a.clone();
        try (GpuResidency kept = gpu.keep(a);
                GpuStream other = gpu.newStream();
                GpuExecutor second = TestDevice.open()) {
            for (int round = 0; round < 10; round++) {
                gpu.launch(() -> mix(a, 1));
                other.launch(() -> mix(viaStatic, 2));
                second.launch(() -> mix(a, 3));
                mix(mix(mix(expected, 1), 2), 3);
            }
            kept.toHost().get();
            assertArrayEquals(expected, a);
            assertEquals(0, second.stats().bytesToDevice());
        }
    }

    @Test
    void keepFollowsTheStreamsEarlierWork() {
        gpu.launch(() -> mix(a, 1));
        try (GpuResidency kept = gpu.keep(a)) {
            assertEquals(sum(mix(ramp(N, 1), 1)), gpu.submit(() -> sum(a)).get());
            assertEquals(0, bytesDown(() -> kept.toHost().get()));
        }
    }

    @Test
    void partsAreCopiedAlone() {
        int[] b = ramp(N, 2);
        try (GpuResidency kept = gpu.keep(a, b)) {
            gpu.launch(() -> Kernels.mixFrom(mix(a, 1), mix(b, 1)));
            assertEquals(4 * N, bytesDown(() -> kept.toHost(b).get()), 0);
            assertArrayEquals(mix(ramp(N, 2), 1), b);
            assertArrayEquals(ramp(N, 1), a);
            for (int value = 0; value < 3; value++) {
                Kernels.fill(a, value);
                kept.write(a);
                assertEquals(value * N, gpu.submit(() -> sum(a)).get());
            }
            assertThrows(IllegalArgumentException.class, () -> kept.toHost(new int[1]));
            assertThrows(IllegalArgumentException.class, () -> kept.write(new State()));
        }
    }

    @Test
    void aReturnedArrayIsTheKeptOneAndIsUpToDate() {
        int[] expected = a.clone();
        try (GpuResidency kept = gpu.keep(a)) {
            assertSame(a, gpu.submit(() -> mix(a, 1)).get());
            assertArrayEquals(mix(expected, 1), a);
            assertArrayEquals(mix(expected, 2), gpu.submit(() -> new Pair(mix(a, 2), 0)).get().values());
            assertArrayEquals(mix(expected, 3), gpu.submit(() -> mix(a, 3)).toCompletableFuture().join());
            assertArrayEquals(mix(expected, 4), gpu.submit(() -> mix(a, 4)).toGpuArray().toHost().get());
            int total = sum(mix(mix(expected, 5), 6));
            movesNothing(() -> assertEquals(total, gpu.submit(() -> mix(a, 5))
                    .thenApplyGpu(values -> mix(values, 6))
                    .thenApplyGpu(Kernels::sum)
                    .get()));
            assertArrayEquals(expected, gpu.submit(() -> a).get());
            assertEquals(0, bytesDown(() -> kept.toHost().get()));
        }
    }

    @Test
    void aStageOfAResultFromBeforeKeepUsesTheDevicesCopy() {
        GpuFuture<int[]> early = gpu.submit(() -> mix(a, 1));
        try (GpuResidency kept = gpu.keep(a)) {
            gpu.launch(() -> mix(a, 2));
            assertEquals(sum(mix(mix(ramp(N, 1), 1), 2)), early.thenApplyGpu(Kernels::sum).get());
            assertEquals(4 * N, kept.bytes());
        }
    }

    @Test
    void aChangeOnTheHeapIsReportedByNameAndLosesNothingElse() {
        State state = new State();
        GpuResidency kept = gpu.keep(state, a);
        gpu.launch(() -> mix(a, 1));
        state.back[N - 1] = 5;
        String message = assertThrows(IllegalStateException.class, kept::toHost).getMessage();
        assertTrue(message.contains("the int[1000] at State.back was changed on the heap"), message);
        kept.toHost(a).get();
        kept.write(state.back);
        assertEquals(5, gpu.submit(() -> sum(state.back)).get());
        gpu.launch(() -> mix(a, 2));
        state.extra.get(0)[0] = 9;
        message = assertThrows(IllegalStateException.class, kept::close).getMessage();
        assertTrue(message.contains("State.extra"), message);
        assertArrayEquals(mix(mix(ramp(N, 1), 1), 2), a);
        assertEquals(9, state.extra.get(0)[0]);
    }

    @Test
    void theSimulatorReportsAChangeAtTheNextSubmit() {
        assumeFalse(TestDevice.isGpu());
        try (GpuResidency kept = gpu.keep(a)) {
            a[3]++;
            assertThrows(IllegalStateException.class, () -> gpu.submit(() -> sum(a)));
            kept.write(a);
            assertEquals(sum(a), gpu.submit(() -> sum(a)).get());
        }
    }

    @Test
    void workThatThrowsPoisonsTheArrayUntilItIsWritten() {
        int[] divisors = ramp(N, -5);
        try (GpuResidency kept = gpu.keep(a)) {
            fails(Kind.KERNEL_THREW, () -> gpu.launch(() -> Kernels.divide(a, divisors)).get());
            fails(Kind.KERNEL_THREW, () -> kept.toHost().get());
            fails(Kind.KERNEL_THREW, () -> gpu.submit(() -> sum(a)).get());
            assertArrayEquals(ramp(N, 1), a);
            kept.write(a);
            assertEquals(sum(a), gpu.submit(() -> sum(a)).get());
            fails(Kind.KERNEL_THREW, () -> gpu.launch(() -> Kernels.divide(a, divisors)).get());
        }
        assertArrayEquals(ramp(N, 1), a);
    }

    @Test
    void closeSaysWhenAFailureHasCostEarlierResults() {
        int[] divisors = ramp(N, -5);
        GpuException thrown = fails(Kind.KERNEL_THREW, () -> {
            try (GpuResidency kept = gpu.keep(a)) {
                gpu.launch(() -> mix(a, 1));
                gpu.launch(() -> Kernels.divide(a, divisors));
                kept.toHost().get();
            }
        });
        assertTrue(thrown.getSuppressed()[0].getMessage().contains("int[1000] at root 1 was not written back"));
    }

    @Test
    void workThatDoesNotRunIsReportedUntilTheApplicationKnows() {
        int[] divisors = ramp(N, -5);
        try (GpuResidency kept = gpu.keep(a)) {
            gpu.submit(() -> Kernels.divide(ramp(N, 0), divisors)).thenApplyGpu(it -> sum(Kernels.mixed(a, it)));
            fails(Kind.KERNEL_THREW, () -> kept.toHost().get());
            gpu.launch(() -> mix(a, 1));
        }
        assertArrayEquals(mix(ramp(N, 1), 1), a);
    }

    @Test
    void aGraphFollowsItsArraysOntoTheDeviceAndBack() {
        int[] expected = a.clone();
        try (GpuStream stream = gpu.newStream(); GpuGraph graph = stream.capture(() -> mix(a, 1))) {
            for (int round = 0; round < 2; round++) {
                graph.replay().get();
                try (GpuResidency kept = gpu.keep(a)) {
                    movesNothing(() -> graph.replay().get());
                    graph.replay();
                    kept.toHost().get();
                    assertArrayEquals(mix(mix(mix(expected, 1), 1), 1), a);
                }
            }
        }
    }

    @Test
    void workOnTheJvmSeesAndUpdatesCurrentValues() {
        viaStatic = a;
        int[] expected = a.clone();
        try (GpuExecutor lenient = builder().fallbackToJvm(true).open(); GpuResidency kept = lenient.keep(a)) {
            lenient.launch(() -> mix(a, 1));
            lenient.launch(() -> Kernels.recurrence(viaStatic));
            lenient.launch(() -> mix(a, 2));
            lenient.launch(() -> {
                Kernels.recurrence(a);
                lenient.launch(() -> mix(a, 3)).get();
                Kernels.recurrence(a);
                lenient.launch(() -> mix(a, 4));
            });
            mix(Kernels.recurrence(mix(Kernels.recurrence(mix(Kernels.recurrence(mix(expected, 1)), 2)), 3)), 4);
            assertEquals(sum(expected), lenient.submit(() -> sum(a)).get());
            assertEquals(2, lenient.stats().jvmFallbacks());
            kept.toHost().get();
            assertArrayEquals(expected, a);
        }
    }

    @Test
    void withNoDeviceNothingIsKept() {
        try (GpuExecutor absent = FallbackFixture.absent(); GpuResidency kept = absent.keep(a)) {
            absent.launch(() -> mix(a, 1));
            kept.toHost(a).get();
            kept.write(a);
            assertEquals(0, kept.bytes());
        }
        assertArrayEquals(mix(ramp(N, 1), 1), a);
    }

    @Test
    void whatDoesNotFitIsRefusedAndWhatFitsIsNeverEvicted() {
        int[] large = ramp(1 << 18, 0);
        int[] other = ramp(1 << 18, 1);
        try (GpuExecutor small = builder().memoryLimit(3 << 19).open()) {
            fails(Kind.OUT_OF_MEMORY, () -> small.keep(large, other));
            try (GpuResidency kept = small.keep(large)) {
                small.launch(() -> mix(large, 1));
                fails(Kind.OUT_OF_MEMORY, () -> small.keep(a, other));
                assertEquals(1 << 20, kept.bytes());
                a[0] = 77;
                assertEquals(sum(a), small.submit(() -> sum(a)).get());
            }
        }
        assertArrayEquals(mix(ramp(1 << 18, 0), 1), large);
    }

    @Test
    void sharedDataStaysUntilItsLastResidencyCloses() {
        int[] expected = a.clone();
        GpuExecutor first = TestDevice.open();
        GpuResidency one = first.keep(a);
        try (GpuResidency two = gpu.keep(a); GpuResidency three = gpu.keep(a, new int[N])) {
            assertEquals(4 * N, gpu.stats().bytesToDevice());
            first.launch(() -> mix(a, 1));
            first.close();
            assertEquals(0, first.stats().deviceBytesInUse());
            assertArrayEquals(mix(expected, 1), a);
            assertEquals(0, one.bytes());
            movesNothing(() -> gpu.launch(() -> mix(a, 2)).get());
            assertEquals(12 * N, two.bytes() + three.bytes());
        }
        assertArrayEquals(mix(expected, 2), a);
    }

    @Test
    void aForgottenResidencyIsWrittenBackByTheCleaner() {
        try (Logs logs = new Logs()) {
            keepAndForget();
            Checks.afterCollection("the write-back", () -> gpu.stats().deviceBytesInUse() == 0);
            assertArrayEquals(mix(ramp(N, 1), 1), a);
            assertEquals(1, logs.containing("GpuResidency closed by cleaner").size());
        }
    }

    private void keepAndForget() {
        GpuResidency kept = gpu.keep(a);
        gpu.launch(() -> mix(a, 1)).get();
        assertEquals(4 * N, kept.bytes());
    }
}
