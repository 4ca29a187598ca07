package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuException.Kind;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Work that does not run is reported by the arrays that it would have written, or else in the log. */
class SkippedWorkTest extends DeviceTest {
    private static final String NOT_RETRIEVED = "nothing retrieved its failure";
    private static final int[] ZEROS = new int[N];
    private static final GpuArray<int[]> TOTALS = GpuArray.allocate(int[].class, N);

    record Amount(int value) {}

    record Target(GpuArray<int[]> array) {}

    /** Its arrays are reached only by way of a call, an interface and a container. */
    private static final class Registry {
        static final Map<String, GpuArray<int[]>> ARRAYS = Map.of("out", GpuArray.allocate(int[].class, N));
        static final GpuArray<int[]> UNUSED = GpuArray.allocate(int[].class, N);
        static final IntConsumer WRITER = new IntConsumer() {
            @Override
            public void accept(int value) {
                Kernels.recurrence(ARRAYS.get("out").array());
            }
        };

        static int write(int value) {
            WRITER.accept(value);
            return value;
        }
    }

    /** Adds one, by way of a temporary array. */
    private static void step(int[] counts, int scratch) {
        int[] ones = new int[scratch];
        Kernels.fill(ones, 1);
        for (int i = 0; i < counts.length; i++) counts[i] += ones[i * 7 % scratch];
    }

    private static GpuExecutor small() {
        return GpuExecutor.builder().device(TestDevice.get()).memoryLimit(100_000).open();
    }

    private GpuFuture<int[]> throwing() {
        return gpu.submit(() -> Kernels.divide(Kernels.ramp(N, 0), ZEROS));
    }

    @Test
    void aStepThatRanOutOfMemoryFailsTheStepsAndTheReadAfterIt() {
        try (GpuExecutor small = small(); GpuArray<int[]> counts = GpuArray.allocate(int[].class, 100)) {
            for (int scratch : new int[] {1000, 100_000, 1000}) small.launch(() -> step(counts.array(), scratch));
            Checks.fails(Kind.OUT_OF_MEMORY, () -> counts.toHost().get());
            assertEquals(1, counts.toHost().get()[0]);
        }
    }

    @Test
    void aStepThatIsCaughtCanBeTriedAgain() {
        try (GpuExecutor small = small(); GpuArray<int[]> counts = GpuArray.allocate(int[].class, 100)) {
            Checks.fails(Kind.OUT_OF_MEMORY, () -> small.launch(() -> step(counts.array(), 100_000)).get());
            small.launch(() -> step(counts.array(), 1000));
            assertEquals(1, counts.toHost().get()[0]);
        }
    }

    @Test
    void aStageBehindOneThatThrewIsReportedWheneverItWasAdded() {
        for (boolean afterTheEnd : List.of(false, true)) {
            try (GpuArray<int[]> output = GpuArray.wrap(Kernels.ramp(N, 0))) {
                GpuFuture<int[]> first = throwing();
                Checks.eventually("the first stage ended", () -> !afterTheEnd || first.isDone());
                first.thenApplyGpu(a -> Kernels.mix(output.array(), a.length));
                GpuException reported = Checks.fails(Kind.KERNEL_THREW, () -> output.toHost().get());
                assertSame(reported, Checks.fails(Kind.KERNEL_THREW, first::get));
                assertArrayEquals(Kernels.ramp(N, 0), output.toHost().get());
            }
        }
    }

    @Test
    void aStageBehindAHostStageThatThrewIsReported() {
        try (GpuArray<int[]> output = GpuArray.allocate(int[].class, N)) {
            GpuFuture<int[]> last = gpu.submit(() -> Kernels.ramp(N, 0))
                    .thenApplyAsync(a -> a[N])
                    .thenApplyGpu(k -> Kernels.mix(output.array(), k));
            Checks.eventually("the chain ended", last::isDone);
            Checks.fails(Kind.KERNEL_THREW, () -> output.toHost().get());
        }
    }

    @Test
    void aSkippedStageIsReportedOnlyByWhatItWritesEvenThroughAStaticField() {
        try (GpuArray<int[]> table = GpuArray.wrap(Kernels.ramp(N, 0))) {
            GpuFuture<int[]> last = gpu.submit(() -> Kernels.ramp(N, 0)).thenApplyAsync(a -> a[N]).thenApplyGpu(k -> {
                Kernels.mixFrom(TOTALS.array(), table.array());
                return Kernels.plus(table.array(), k);
            });
            Checks.eventually("the chain ended", last::isDone);
            assertArrayEquals(Kernels.ramp(N, 0), table.toHost().get());
            Checks.fails(Kind.KERNEL_THREW, () -> TOTALS.toHost().get());
        }
    }

    @Test
    void aRefusedStageIsReportedByTheStaticFieldsThatItsCodeReaches() {
        gpu.submit(() -> Kernels.ramp(N, 0)).thenApplyGpu(a -> Kernels.recurrence(TOTALS.array()));
        Checks.fails(Kind.REJECTED, () -> TOTALS.toHost().get());
        gpu.submit(() -> Kernels.ramp(N, 0)).thenApplyGpu(a -> Registry.write(a[0]));
        assertArrayEquals(ZEROS, Registry.UNUSED.toHost().get());
        assertArrayEquals(ZEROS, TOTALS.toHost().get());
        Checks.fails(Kind.REJECTED, () -> Registry.ARRAYS.get("out").toHost().get());
    }

    @Test
    void aStageWhoseObjectNeverArrivesIsReportedThroughAStaticField() {
        GpuFuture<int[]> last = throwing()
                .thenApplyAsync(a -> new Amount(a[0]))
                .thenApplyGpu(amount -> {
                    int value = amount.value();
                    return Kernels.mix(TOTALS.array(), value);
                });
        Checks.eventually("the chain ended", last::isDone);
        Checks.fails(Kind.KERNEL_THREW, () -> TOTALS.toHost().get());
    }

    @Test
    void aStageIsReportedByAnArrayThatItsArgumentWouldHaveHeld() {
        try (GpuArray<int[]> output = GpuArray.allocate(int[].class, N)) {
            GpuFuture<int[]> last = throwing()
                    .thenApplyAsync(a -> new Target(output))
                    .thenApplyAsync(target -> target)
                    .thenApplyGpu(target -> Kernels.mix(target.array().array(), 1));
            Checks.eventually("the chain ended", last::isDone);
            Checks.fails(Kind.KERNEL_THREW, () -> output.toHost().get());
        }
    }

    @Test
    void anArrayOutlivesAnyNumberOfSkippedStages() {
        try (GpuArray<int[]> output = GpuArray.wrap(Kernels.ramp(N, 0))) {
            List<GpuFuture<int[]>> chains = Stream.generate(
                    () -> throwing().thenApplyGpu(a -> Kernels.mix(output.array(), 1))).limit(50).toList();
            chains.forEach(chain -> Checks.fails(Kind.KERNEL_THREW, chain::get));
            assertArrayEquals(Kernels.ramp(N, 0), output.toHost().get());
        }
    }

    @Test
    void aHostStageThatFailsAfterItsStreamHasClosedIsLoggedWhenTheExecutorCloses() {
        GpuStream stream = gpu.newStream();
        GpuFuture<int[]> first = stream.submit(() -> Kernels.ramp(N, 0));
        stream.close();
        try (Logs logs = new Logs()) {
            GpuFuture<Integer> stage = first.thenApplyAsync(a -> a[N]);
            Checks.eventually("the stage ended", stage::isDone);
            gpu.close();
            assertEquals(1, logs.containing(NOT_RETRIEVED).size());
            Checks.fails(Kind.KERNEL_THREW, stage::get);
        }
    }

    @Test
    void overwritingAnArrayEndsItsReport() {
        try (GpuArray<int[]> output = GpuArray.allocate(int[].class, N)) {
            throwing().thenApplyGpu(a -> Kernels.mix(output.array(), 1));
            output.write(Kernels.ramp(N, 2));
            assertArrayEquals(Kernels.ramp(N, 2), output.toHost().get());
        }
    }

    @Test
    void aFailureThatNobodyRetrievesIsLoggedOnceByTheTimeItsStreamCloses() {
        try (Logs logs = new Logs()) {
            GpuStream stream = gpu.newStream();
            GpuFuture<Integer> kept =
                    stream.submit(() -> Kernels.divide(Kernels.ramp(N, 0), ZEROS)).thenApplyGpu(Kernels::sum);
            stream.close();
            assertEquals(1, logs.containing(NOT_RETRIEVED).size());
            gpu.close();
            assertEquals(1, logs.containing("/ by zero").size());
            Checks.fails(Kind.KERNEL_THREW, kept::get);
        }
    }

    @Test
    void aDroppedFuturesFailureIsLoggedWhileTheExecutorIsOpen() {
        try (Logs logs = new Logs()) {
            throwing().toCompletableFuture();
            Checks.afterCollection("the failure was logged", () -> logs.containing(NOT_RETRIEVED).size() == 1);
        }
    }

    @Test
    void aFailureThatOnlyPassesThroughDependentFuturesIsLogged() {
        try (Logs logs = new Logs()) {
            CompletableFuture<Void> dependent = throwing().toCompletableFuture().thenApply(a -> a).thenAccept(a -> {});
            Checks.eventually("the failure arrived", dependent::isDone);
            gpu.close();
            assertEquals(1, logs.containing(NOT_RETRIEVED).size());
        }
    }

    @Test
    void aFailureThatIsRetrievedInAnyWayIsNotLogged() {
        try (Logs logs = new Logs()) {
            Checks.fails(Kind.KERNEL_THREW, throwing()::get);
            Checks.fails(Kind.KERNEL_THREW, throwing().thenApplyGpu(Kernels::sum).thenApplyAsync(sum -> sum)::get);
            assertEquals(-1, throwing().toCompletableFuture().handle((value, failure) -> -1).join());
            assertThrows(CompletionException.class, throwing().toCompletableFuture().thenApply(a -> a)::join);
            assertThrows(ExecutionException.class, throwing().toCompletableFuture().thenRun(() -> {})::get);
            assertEquals(-1, throwing().toCompletableFuture().thenApply(a -> 1).exceptionally(failure -> -1).join());
            CompletableFuture<int[]> watched = throwing().toCompletableFuture().whenCompleteAsync((a, failure) -> {});
            Checks.eventually("the callback ran", watched::isDone);
            gpu.close();
            assertEquals(List.of(), logs.containing(NOT_RETRIEVED));
        }
    }
}
