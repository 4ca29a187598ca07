package dev.cortado.packaging;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Moves arrays of many sizes to the device and back under a memory limit, and then asks for more than the limit. */
public final class RoundTrips {
    private static final int LIMIT_BYTES = 8 << 20;

    private RoundTrips() {}

    /** Takes nothing. */
    public static void main(String[] args) {
        try (GpuExecutor gpu = GpuExecutor.builder().memoryLimit(LIMIT_BYTES).open()) {
            // Together these are many times the limit.
            boolean intact = IntStream.rangeClosed(1, 60).allMatch(step -> roundTrip(gpu, step * 20_000));
            System.out.println("intact: " + intact);
            try {
                roundTrip(gpu, LIMIT_BYTES / Integer.BYTES + 1);
            } catch (GpuException e) {
                System.out.println("past the limit: " + e.getKind());
            }
            System.out.println("afterwards: " + roundTrip(gpu, 1000));
        }
    }

    /** The kernel writes what is there already, so a device that runs no kernels gives the same answer. */
    private static boolean roundTrip(GpuExecutor gpu, int length) {
        int[] values = IntStream.range(0, length).map(i -> i * length).toArray();
        try (GpuArray<int[]> array = GpuArray.wrap(values.clone())) {
            gpu.launch(() -> Container.fill(array.array(), 1, 0)).get();
            return Arrays.equals(values, array.toHost(new int[length]).get());
        }
    }
}
