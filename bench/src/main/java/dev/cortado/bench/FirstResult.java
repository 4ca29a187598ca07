package dev.cortado.bench;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** From the first submit of a kernel to its result, in a new JVM with the driver's disk cache off. */
final class FirstResult {
    private static final String REFERENCE = "CUDA C through NVRTC";

    private FirstResult() {}

    static void run(Bench bench) {
        List<String> command = Processes.java();
        command.addAll(List.of("-cp", System.getProperty("java.class.path")));
        command.add(FirstResult.class.getName());
        Map<String, Double> ours;
        try {
            ours = Processes.figures(command);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Map<String, Double> nvrtc = bench.references().run("first_result");
        for (String name : List.of("first kernel of a process", "further kernel")) {
            bench.duration("first result, " + name, Bench.figure(ours, name), REFERENCE, Bench.figure(nvrtc, name));
        }
    }

    /** The new JVM. Its kernels are those of first_result.cu. */
    public static void main(String[] args) {
        int[] a = IntStream.range(0, 1024).toArray();
        List<GpuSupplier<int[]>> kernels = List.of(
                () -> map(a, v -> v + 1),
                () -> map(a, v -> v * v - 3),
                () -> map(a, v -> (v >> 2) ^ v),
                () -> map(a, v -> v > 99 ? v : -v),
                () -> map(a, v -> v / 7),
                () -> map(a, v -> (int) (v * 0.37f)));
        double[] seconds = new double[kernels.size()];
        try (GpuExecutor gpu = GpuExecutor.open()) {
            for (int k = 0; k < seconds.length; k++) {
                GpuSupplier<int[]> kernel = kernels.get(k);
                int[] expected = kernel.get();
                seconds[k] = Bench.seconds(() -> Bench.check(Arrays.equals(expected, gpu.submit(kernel).get()), "map"));
            }
        }
        System.out.println("first kernel of a process " + seconds[0]);
        System.out.println("further kernel " + Bench.median(Arrays.copyOfRange(seconds, 1, seconds.length)));
    }

    private static int[] map(int[] a, IntUnaryOperator operator) {
        int[] out = new int[a.length];
        for (int i = 0; i < a.length; i++) {
            out[i] = operator.applyAsInt(a[i]);
        }
        return out;
    }
}
