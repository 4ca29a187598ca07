package dev.cortado.agent.programs;

import dev.cortado.GpuKernel;
import java.util.Arrays;

/** Marked methods and an unmarked one. It uses no other class of this package, and nothing after Java 1.4. */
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
    synchronized int locked() {
        return 0;
    }

    @GpuKernel
    int[] instance(int n) {
        return marked(n);
    }

    public static void main(String[] args) {
        String squares = Arrays.toString(marked(4));
        System.out.println(squares.concat(" ").concat(Integer.toString(unmarked(new Annotated().instance(5)))));
    }
}
