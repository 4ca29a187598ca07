package dev.cortado.agent.programs;

import dev.cortado.GpuKernel;
import java.util.Arrays;

/** A marked method and an unmarked one. It uses no other class of this package, and nothing after Java 1.4. */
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
        System.out.println(Arrays.toString(marked(4)).concat(" ").concat(Integer.toString(unmarked(marked(5)))));
    }
}
