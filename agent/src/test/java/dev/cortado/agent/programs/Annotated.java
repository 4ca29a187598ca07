package dev.cortado.agent.programs;

import dev.cortado.GpuKernel;
import java.util.Arrays;

/** One method that is marked and one that is not. It uses no other class of this package. */
public final class Annotated {
    private Annotated() {}

    @GpuKernel
    static int[] marked(int n) {
        int[] out = new int[n];
        for (int i = 0; i < n; i++) {
            out[i] = i * i;
        }
        return out;
    }

    static int unmarked(int[] a) {
        int total = 0;
        for (int value : a) {
            total += value;
        }
        return total;
    }

    @GpuKernel
    int notStatic() {
        return 0;
    }

    public static void main(String[] args) {
        System.out.println(Arrays.toString(marked(4)) + " " + unmarked(marked(5)));
    }
}
