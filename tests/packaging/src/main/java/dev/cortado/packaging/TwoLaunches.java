package dev.cortado.packaging;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;

/** Prints how a launch ends, and then another, which shows whether the device survived the first. */
public final class TwoLaunches {
    private TwoLaunches() {}

    /** Takes nothing. */
    public static void main(String[] args) {
        int[] values = new int[1000];
        try (GpuExecutor gpu = GpuExecutor.open()) {
            for (String launch : new String[] {"first", "second"}) {
                try {
                    gpu.launch(() -> Container.fill(values, values.length, 1)).get();
                    System.out.println(launch + ": ran");
                } catch (GpuException e) {
                    System.out.println(launch + ": " + e.getKind() + ": " + e.getMessage());
                }
            }
        }
    }
}
