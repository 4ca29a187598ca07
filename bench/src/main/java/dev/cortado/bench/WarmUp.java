package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;

/** Has HotSpot compile the Java side of a submission, so that figures are those of a program that keeps running. */
final class WarmUp {
    private static final int ROUNDS = 1000;

    private WarmUp() {}

    static void run(GpuDevice device) {
        try (GpuExecutor gpu = GpuExecutor.open(device); GpuArray<int[]> values = GpuArray.allocate(int[].class, 64)) {
            for (int round = 0; round < ROUNDS; round++) {
                int step = round;
                gpu.launch(() -> LaunchBenchmarks.increment(values.array(), step)).get();
                gpu.submit(() -> SoakThread.scaled(values.array(), step)).thenApplyGpu(WarmUp::sum).get();
            }
        }
    }

    private static int sum(int[] values) {
        int sum = 0;
        for (int value : values) {
            sum += value;
        }
        return sum;
    }
}
