package dev.cortado.bench;

import static dev.cortado.SmallFloats.fromBF16;
import static dev.cortado.SmallFloats.fromFP16;

import dev.cortado.GpuKernel;
import dev.cortado.GpuResidency;
import dev.cortado.GpuRunnable;
import dev.cortado.SmallFloats;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** Plain triple loops over narrow operands, one product and a wait, against cuBLAS. */
final class ProductBenchmarks {
    private static final int SAMPLES = 512;
    /** Of the sum of the terms' sizes. A float that was rounded to one half would be out by more. */
    private static final double TOLERANCE = 1e-6;

    private final Bench bench;
    private final int side;
    private final Map<String, Double> cublas;

    private ProductBenchmarks(Bench bench) {
        this.bench = bench;
        side = (int) Math.sqrt(bench.arrayBytes() / 64.0);
        cublas = bench.references().run("products", side);
    }

    static void run(Bench bench) {
        new ProductBenchmarks(bench).measureAll();
    }

    private void measureAll() {
        int n = side;
        Operand a = Operand.random(0, n * n);
        Operand b = Operand.random(n * n, n * n);
        float[] c = new float[n * n];
        int[] whole = new int[n * n];
        try (GpuResidency kept = bench.gpu().keep(a, b, c, whole)) {
            // The general warm-up uses no kept array, and HotSpot's interpreter would take half as long as a product.
            for (int round = 0; round < n; round++) {
                bench.gpu().launch(() -> touch(a.halves, b.halves, c)).get();
            }
            measure("FP16", "fp16", () -> halves(a.halves, b.halves, c, n));
            kept.toHost(c).get();
            check(i -> fromFP16(a.halves[i]), i -> fromFP16(b.halves[i]), i -> c[i], TOLERANCE);
            measure("BF16", "bf16", () -> brains(a.brains, b.brains, c, n));
            kept.toHost(c).get();
            check(i -> fromBF16(a.brains[i]), i -> fromBF16(b.brains[i]), i -> c[i], TOLERANCE);
            measure("int8, exact", "int8", () -> bytes(a.bytes, b.bytes, whole, n));
            kept.toHost(whole).get();
            check(i -> a.bytes[i], i -> b.bytes[i], i -> whole[i], 0);
            measure("float by FP16", "fp16", () -> mixed(a.floats, b.halves, c, n));
            kept.toHost(c).get();
            check(i -> a.floats[i], i -> fromFP16(b.halves[i]), i -> c[i], TOLERANCE);
            measure("float", "fp32", () -> floats(a.floats, b.floats, c, n));
            kept.toHost(c).get();
            check(i -> a.floats[i], i -> b.floats[i], i -> c[i], TOLERANCE);
        }
    }

    private void measure(String name, String reference, GpuRunnable work) {
        double seconds = Bench.medianSeconds(() -> bench.gpu().launch(work).get());
        bench.rate("triple loop, " + side + " square, " + name, 2.0 * side * side * side, seconds,
                "cuBLAS from C, " + reference, Bench.figure(cublas, reference));
    }

    private static void touch(short[] a, short[] b, float[] c) {
        for (int i = 0; i < c.length; i += SAMPLES) {
            c[i] = a[i] + b[i];
        }
    }

    private void check(IntToDoubleFunction a, IntToDoubleFunction b, IntToDoubleFunction c, double tolerance) {
        IntStream.range(0, SAMPLES).parallel().forEach(sample -> {
            int at = Math.floorMod(sample * 0x9e3779b1, side * side);
            double sum = 0;
            double size = 0;
            for (int k = 0; k < side; k++) {
                double term = a.applyAsDouble(at / side * side + k) * b.applyAsDouble(k * side + at % side);
                sum += term;
                size += Math.abs(term);
            }
            Bench.check(Math.abs(c.applyAsDouble(at) - sum) <= tolerance * size, "element " + at + " of a product");
        });
    }

    /** The same numbers in each format. They are those of products.cu. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Operand(float[] floats, short[] halves, short[] brains, byte[] bytes) {
        static Operand random(int first, int count) {
            Operand operand = new Operand(new float[count], new short[count], new short[count], new byte[count]);
            IntStream.range(0, count).parallel().forEach(i -> {
                int mixed = (first + i + 1) * 0x9e3779b1;
                float value = (mixed ^ mixed >>> 15) * 0x85ebca6b * 0x1p-31f;
                operand.floats[i] = value;
                operand.halves[i] = SmallFloats.toFP16(value);
                operand.brains[i] = SmallFloats.toBF16(value);
                operand.bytes[i] = (byte) (value * Byte.MAX_VALUE);
            });
            return operand;
        }
    }

    @GpuKernel(fastMath = true)
    private static void halves(short[] a, short[] b, float[] c, int n) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                float sum = 0;
                for (int k = 0; k < n; k++) {
                    sum += fromFP16(a[i * n + k]) * fromFP16(b[k * n + j]);
                }
                c[i * n + j] = sum;
            }
        }
    }

    @GpuKernel(fastMath = true)
    private static void brains(short[] a, short[] b, float[] c, int n) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                float sum = 0;
                for (int k = 0; k < n; k++) {
                    sum += fromBF16(a[i * n + k]) * fromBF16(b[k * n + j]);
                }
                c[i * n + j] = sum;
            }
        }
    }

    private static void bytes(byte[] a, byte[] b, int[] c, int n) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                int sum = 0;
                for (int k = 0; k < n; k++) {
                    sum += a[i * n + k] * b[k * n + j];
                }
                c[i * n + j] = sum;
            }
        }
    }

    @GpuKernel(fastMath = true)
    private static void mixed(float[] a, short[] b, float[] c, int n) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                float sum = 0;
                for (int k = 0; k < n; k++) {
                    sum += a[i * n + k] * fromFP16(b[k * n + j]);
                }
                c[i * n + j] = sum;
            }
        }
    }

    @GpuKernel(fastMath = true)
    private static void floats(float[] a, float[] b, float[] c, int n) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                float sum = 0;
                for (int k = 0; k < n; k++) {
                    sum += a[i * n + k] * b[k * n + j];
                }
                c[i * n + j] = sum;
            }
        }
    }
}
