package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.internal.runtime.Simulation;
import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Random calls from several threads give what the same calls give one after another on plain arrays. */
class ModelTest {
    private static final int THREADS = 4;

    /** {@code -Dcortado.test.seeds=N} and {@code -Dcortado.test.firstSeed=N} run it for longer, or again. */
    @Test
    void randomCallsMatchTheModelAndBreakNoRuleOfJni() throws IOException, InterruptedException {
        assertEquals("ok", ChildJvm.run(ModelTest.class, "-Xcheck:jni").strip());
    }

    public static void main(String[] args) {
        int first = Integer.getInteger("cortado.test.firstSeed", 0);
        for (int seed = first; seed < first + Integer.getInteger("cortado.test.seeds", 6); seed++) {
            try {
                run(seed);
                runKept(seed);
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
        System.out.println("ok");
    }

    private static void run(int seed) {
        GpuExecutor gpu = TestDevice.open();
        if (!TestDevice.isGpu() && seed % 3 != 0) {
            new Simulation(gpu.engine()).jitter(seed, 500);
        }
        List<GpuStream> streams = List.of(gpu.newStream(), gpu.newStream(), gpu.newStream());
        Model shared = new Model(gpu, streams);
        List<CompletableFuture<Void>> threads = new ArrayList<>();
        for (int thread = 0; thread < THREADS; thread++) {
            Random random = new Random(31L * seed + thread);
            threads.add(CompletableFuture.runAsync(
                    () -> act(shared, new Model(gpu, streams), random), Checks.OWN_THREAD));
        }
        threads.forEach(CompletableFuture::join);
        gpu.close();
        shared.checkAll().forEach(Runnable::run);
        assertTrue(gpu.stats().kernelLaunches() > 100, "kernels ran");
        assertEquals(0, gpu.stats().deviceBytesInUse());
    }

    private static void runKept(int seed) {
        GpuExecutor gpu = GpuExecutor.builder().device(TestDevice.get()).fallbackToJvm(true).open();
        if (!TestDevice.isGpu() && seed % 3 != 0) {
            new Simulation(gpu.engine()).jitter(seed, 500);
        }
        List<GpuStream> streams = List.of(gpu.newStream(), gpu.newStream(), gpu.newStream());
        List<KeptModel> models = Stream.generate(() -> new KeptModel(gpu, streams)).limit(THREADS).toList();
        try (Logs quiet = new Logs()) {
            IntStream.range(0, THREADS)
                    .mapToObj(thread -> CompletableFuture.runAsync(
                            () -> act(models.get(0), models.get(thread), new Random(31L * seed + thread)),
                            Checks.OWN_THREAD))
                    .toList()
                    .forEach(CompletableFuture::join);
            gpu.close();
            assertEquals(List.of(), quiet.containing("could not write"));
        }
        models.forEach(KeptModel::check);
        assertTrue(gpu.stats().kernelLaunches() > 100, "kernels ran");
        assertEquals(0, gpu.stats().deviceBytesInUse());
    }

    private static void act(KeptModel shared, KeptModel own, Random random) {
        List<Runnable> checks = new ArrayList<>();
        for (int step = 0; step < 80; step++) {
            checks.add((random.nextInt(3) == 0 ? shared : own).call(random));
        }
        checks.forEach(Runnable::run);
    }

    /** Calls on the shared model are in the order of its lock; those on each thread's own race with all others. */
    private static void act(Model shared, Model own, Random random) {
        List<Runnable> checks = new ArrayList<>();
        for (int step = 0; step < 300; step++) {
            checks.add((random.nextInt(3) == 0 ? shared : own).call(random));
            while (!checks.isEmpty() && random.nextInt(5) < 2) {
                checks.remove(random.nextInt(checks.size())).run();
            }
        }
        checks.addAll(own.checkAll());
        checks.forEach(Runnable::run);
    }
}
