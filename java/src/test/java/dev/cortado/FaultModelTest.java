package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.runtime.Simulation;
import dev.cortado.testing.TestDevice;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Whatever fails, every read gives the value of the sequential model or a failure, and never another value. */
class FaultModelTest {
    private static final int THREADS = 3;
    private static final int TIMEOUT_MILLIS = 20;

    /** {@code -Dcortado.test.seeds=N} and {@code -Dcortado.test.firstSeed=N} run it for longer, or again. */
    @Test
    @SuppressWarnings("try")
    void everyReadGivesTheModelsValueOrAFailure() {
        Map<Kind, Integer> outcomes = new HashMap<>();
        int first = Integer.getInteger("cortado.test.firstSeed", 0);
        for (int seed = first; seed < first + Integer.getInteger("cortado.test.seeds", 12); seed++) {
            try (Logs silenced = new Logs()) {
                run(seed, outcomes);
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
        assertTrue(outcomes.get(null) > 1000, outcomes::toString);
        assertTrue(outcomes.keySet().containsAll(List.of(Kind.KERNEL_THREW, Kind.OUT_OF_MEMORY)), outcomes::toString);
    }

    private static void run(int seed, Map<Kind, Integer> outcomes) {
        GpuExecutor gpu = GpuExecutor.builder()
                .device(TestDevice.get())
                .memoryLimit(seed % 2 == 0 ? 1 << 20 : 1 << 14)
                .timeout(Duration.ofMillis(TIMEOUT_MILLIS))
                .open();
        Simulation device = TestDevice.isGpu() ? null : new Simulation(gpu.engine());
        List<GpuStream> streams = List.of(gpu.newStream(), gpu.newStream());
        List<History> histories =
                IntStream.range(0, THREADS).mapToObj(at -> new History(streams, new Random(31L * seed + at))).toList();
        CompletableFuture<Void> calls = CompletableFuture.allOf(histories.stream()
                .map(history -> CompletableFuture.runAsync(
                        () -> IntStream.range(0, 300).forEach(step -> history.call()), Checks.OWN_THREAD))
                .toArray(CompletableFuture<?>[]::new));
        for (Random random = new Random(seed); device != null && !calls.isDone(); ) {
            inject(device, random);
        }
        calls.join();
        histories.forEach(history -> history.check().forEach((kind, n) -> outcomes.merge(kind, n, Integer::sum)));
        assertTrue(gpu.stats().kernelLaunches() > 0);
        gpu.close();
        Checks.afterCollection("all memory was freed", () -> gpu.stats().deviceBytesInUse() == 0);
        assertEquals(0, gpu.stats().jvmFallbacks());
    }

    private static void inject(Simulation device, Random random) {
        int fault = random.nextInt(20);
        if (fault == 0) {
            device.hold();
            LockSupport.parkNanos(3_000_000L * TIMEOUT_MILLIS);
            device.resume();
        } else if (fault < 4) {
            device.failLaunches(1);
        } else if (fault < 8) {
            // A few are overcome by reclaiming memory, and many are not.
            device.failAllocations(random.nextBoolean() ? 2 : 20);
        }
        LockSupport.parkNanos(2_000_000);
    }
}
