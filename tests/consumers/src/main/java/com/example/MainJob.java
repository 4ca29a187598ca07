package com.example;

import dev.cortado.GpuArray;
import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import java.util.Arrays;
import java.util.stream.IntStream;

/** What a first user runs: plain Java methods on the GPU, or on the simulator where there is none. */
public final class MainJob {
    private MainJob() {}

    static int[] add(int[] a, int[] b) {
        int[] sum = new int[a.length];
        for (int i = 0; i < sum.length; i++) {
            sum[i] = a[i] + b[i];
        }
        return sum;
    }

    static int[] histogram(int[] values) {
        int[] bins = new int[16];
        for (int value : values) {
            bins[value & 15]++;
        }
        return bins;
    }

    public static void main(String[] args) {
        int[] a = IntStream.range(0, 10_000).toArray();
        int[] b = IntStream.range(0, 10_000).map(i -> i * i).toArray();
        boolean hasGpu = !GpuDevice.list().isEmpty();
        try (GpuExecutor gpu = hasGpu ? GpuExecutor.open() : GpuExecutor.open(GpuDevice.simulator());
                GpuArray<int[]> resident = GpuArray.wrap(b)) {
            int[] sum = gpu.submit(() -> add(a, b)).get();
            int[] bins = gpu.submit(() -> add(a, resident.array())).thenApplyGpu(MainJob::histogram).get();
            if (!Arrays.equals(sum, add(a, b)) || !Arrays.equals(bins, histogram(sum))) {
                throw new AssertionError("the answers are not the JVM's");
            }
            if (gpu.stats().kernelLaunches() < 3) {
                throw new AssertionError("the device did not run the work: " + gpu.stats());
            }
            System.out.println("The main job gave the JVM's answers.");
        }
    }
}
