package dev.cortado.bench;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuRunnable;

/** Prints how work would be scheduled. Without a GPU, that is its schedule on an H100. */
final class Explainer {
    private Explainer() {}

    static void print(String heading, Mode mode, GpuRunnable work) {
        try (GpuExecutor gpu = GpuExecutor.builder().fastMath(mode.isFast()).open()) {
            System.out.printf("== %s, %s%n%s%n%n", heading, mode, gpu.explain(work));
        }
    }
}
