package dev.cortado.bench.unchanged;

import java.util.Arrays;
import java.util.function.IntConsumer;

/** Calls that a GPU cannot help. Its arguments are the length of a large array, and the milliseconds a figure. */
public final class SmallCalls {
    private static int sink;

    private SmallCalls() {}

    static int sum(int[] a, int from, int until) {
        int total = 0;
        for (int i = from; i < until; i++) {
            total += a[i];
        }
        return total;
    }

    static void saxpy(float a, float[] x, float[] y) {
        for (int i = 0; i < x.length; i++) {
            y[i] += a * x[i];
        }
    }

    /** Prints the mean seconds of each kind of call, so that rare slow ones count too. */
    public static void main(String[] args) {
        int length = Integer.parseInt(args[0]);
        long nanos = Long.parseLong(args[1]) * 1_000_000;
        int[] numbers = new int[1 << 12];
        Arrays.setAll(numbers, i -> i);
        System.out.println("tiny " + mean(nanos, 10_000, call -> sink += sum(numbers, call & 2047, (call & 2047) + 8)));
        for (int size : new int[] {length / 256, length}) {
            float[] x = new float[size];
            float[] y = new float[size];
            Arrays.fill(x, 1);
            System.out.println((size == length ? "large " : "medium ") + mean(nanos, 1, call -> saxpy(2, x, y)));
        }
        System.out.println("sink " + sink);
    }

    /** The first of two equal spells warms up. */
    private static double mean(long nanos, int batch, IntConsumer action) {
        double seconds = 0;
        for (int spell = 0; spell < 2; spell++) {
            long start = System.nanoTime();
            int calls = 0;
            do {
                for (int end = calls + batch; calls < end; calls++) {
                    action.accept(calls);
                }
            } while (System.nanoTime() - start < nanos);
            seconds = (System.nanoTime() - start) / 1e9 / calls;
        }
        return seconds;
    }
}
