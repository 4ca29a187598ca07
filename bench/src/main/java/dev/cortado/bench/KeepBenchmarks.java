package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuResidency;
import java.util.Arrays;

/** What {@code keep} costs, and work on kept data beside the same on a {@code GpuArray}. */
final class KeepBenchmarks {
    private static final int SAMPLES = 5;

    private KeepBenchmarks() {}

    private static final class Particle {
        float position;
        float velocity = 1;
    }

    static void run(Bench bench) {
        keepAndClose(bench);
        launch(bench);
        objects(bench);
    }

    private static void keepAndClose(Bench bench) {
        GpuExecutor gpu = bench.gpu();
        int[] values = new int[bench.arrayBytes() / Integer.BYTES];
        double[][] seconds = new double[3][SAMPLES];
        for (int at = 0; at < SAMPLES; at++) {
            long start = System.nanoTime();
            GpuResidency kept = gpu.keep(values);
            seconds[0][at] = (System.nanoTime() - start) / 1e9;
            gpu.launch(() -> increment(values)).get();
            seconds[1][at] = Bench.seconds(kept::close);
            seconds[2][at] = Bench.seconds(() -> gpu.launch(() -> increment(values)).get());
        }
        Bench.check(Arrays.stream(values).allMatch(value -> value == 2 * SAMPLES), "the kept array");
        String reference = "one submission that moves it both ways";
        bench.duration("keep, a large array", Bench.median(seconds[0]), reference, Bench.median(seconds[2]));
        bench.duration("close, after it was written", Bench.median(seconds[1]), reference, Bench.median(seconds[2]));
    }

    private static void launch(Bench bench) {
        GpuExecutor gpu = bench.gpu();
        int launches = Math.max(2, bench.arrayBytes() >> 20);
        int[] values = new int[256];
        try (GpuResidency kept = gpu.keep(values); GpuArray<int[]> array = GpuArray.wrap(values)) {
            double own = Bench.medianSeconds(() -> repeat(launches, () -> gpu.launch(() -> increment(values)).get()));
            double reference = Bench.medianSeconds(
                    () -> repeat(launches, () -> gpu.launch(() -> increment(array.array())).get()));
            kept.toHost().get();
            Bench.check(Arrays.equals(values, array.toHost().get()), "the launches");
            bench.duration("launch on a kept array, then get", own / launches, "on a GpuArray", reference / launches);
        }
    }

    private static void objects(Bench bench) {
        GpuExecutor gpu = bench.gpu();
        Particle[] particles = new Particle[Math.max(100, bench.arrayBytes() >> 10)];
        Arrays.setAll(particles, at -> new Particle());
        float[] positions = new float[particles.length];
        float[] velocities = new float[particles.length];
        Arrays.fill(velocities, 1);
        try (GpuResidency kept = gpu.keep(particles, positions, velocities)) {
            // So few steps as a median takes would all run in the JVM's interpreter.
            int steps = Math.max(2, bench.arrayBytes() >> 21);
            double own = Bench.medianSeconds(() -> repeat(steps, () -> gpu.launch(() -> {
                for (Particle particle : particles) {
                    particle.position += particle.velocity;
                }
            }).get())) / steps;
            double flat = Bench.medianSeconds(() -> repeat(steps, () -> gpu.launch(() -> {
                for (int i = 0; i < positions.length; i++) {
                    positions[i] += velocities[i];
                }
            }).get())) / steps;
            kept.toHost().get();
            Bench.check(positions[7] > 0 && particles[7].position == positions[7], "the particles");
            bench.duration("a step of " + particles.length + " kept objects", own, "of kept flat arrays", flat);
        }
    }

    private static void repeat(int times, Runnable action) {
        for (int i = 0; i < times; i++) {
            action.run();
        }
    }

    private static void increment(int[] values) {
        for (int i = 0; i < values.length; i++) {
            values[i]++;
        }
    }
}
