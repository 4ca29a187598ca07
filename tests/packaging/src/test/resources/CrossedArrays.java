package com.example;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import java.util.concurrent.CompletableFuture;

/** Two threads fall back to the JVM, and ask for the same two arrays in opposite orders. */
public final class CrossedArrays {
    private static final int ROUNDS = 300;

    private CrossedArrays() {}

    public static void main(String[] args) {
        try (GpuExecutor gpu = GpuExecutor.builder().fallbackToJvm(true).open();
                GpuArray<int[]> x = GpuArray.wrap(new int[1]);
                GpuArray<int[]> y = GpuArray.wrap(new int[1])) {
            CompletableFuture<Void> other = CompletableFuture.runAsync(() -> count(gpu, y, x));
            count(gpu, x, y);
            other.join();
            System.out.println("counted " + x.toHost().get()[0] + " and " + y.toHost().get()[0]);
        }
    }

    private static void count(GpuExecutor gpu, GpuArray<int[]> first, GpuArray<int[]> second) {
        for (int round = 0; round < ROUNDS; round++) {
            gpu.launch(() -> {
                first.array()[0]++;
                Thread.yield();
                second.array()[0]++;
            }).get();
        }
    }
}
