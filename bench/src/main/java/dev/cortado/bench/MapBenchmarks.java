package dev.cortado.bench;

import dev.cortado.GpuArray;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Element-wise loops over resident arrays, against CUDA C with 16-byte accesses. */
final class MapBenchmarks {
    private static final String REFERENCE = "CUDA C, 16 bytes a thread";

    private MapBenchmarks() {}

    static void add(float[] a, float[] b, float[] sum) {
        for (int i = 0; i < sum.length; i++) {
            sum[i] = a[i] + b[i];
        }
    }

    static void threshold(byte[] pixels, byte[] out, int cut) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) ((pixels[i] & 255) > cut ? 255 : 0);
        }
    }

    static void residentMaps(Bench bench) {
        floatAdd(bench, "float add", bench.arrayBytes() / Float.BYTES);
        byteMap(bench);
    }

    /** 600 million floats to the gibibyte, so that byte offsets pass 2^31. */
    static void pastTwoGibibytes(Bench bench) {
        int length = (int) ((600_000_000L * bench.arrayBytes()) >> 30);
        floatAdd(bench, String.format("float add, %,d elements", length), length);
    }

    private static void floatAdd(Bench bench, String name, int length) {
        float[] hostA = randomFloats(length, 1);
        float[] hostB = randomFloats(length, 2);
        double seconds;
        try (GpuArray<float[]> a = GpuArray.wrap(hostA);
                GpuArray<float[]> b = GpuArray.wrap(hostB);
                GpuArray<float[]> sum = GpuArray.allocate(float[].class, length)) {
            seconds = Bench.medianSeconds(() -> bench.gpu().launch(() -> add(a.array(), b.array(), sum.array())).get());
            add(hostA, hostB, hostA);
            Bench.check(Arrays.equals(hostA, sum.toHost().get()), name);
        }
        double reference = Bench.figure(bench.references().run("maps", length, 0), "float add");
        bench.bandwidth(name, 3L * Float.BYTES * length, seconds, REFERENCE, reference);
    }

    private static void byteMap(Bench bench) {
        int length = bench.arrayBytes();
        byte[] host = new byte[length];
        SplittableRandom random = new SplittableRandom(3);
        random.nextBytes(host);
        int cut = random.nextInt(100, 156);
        double seconds;
        try (GpuArray<byte[]> pixels = GpuArray.wrap(host);
                GpuArray<byte[]> out = GpuArray.allocate(byte[].class, length)) {
            seconds = Bench.medianSeconds(
                    () -> bench.gpu().launch(() -> threshold(pixels.array(), out.array(), cut)).get());
            threshold(host, host, cut);
            Bench.check(Arrays.equals(host, out.toHost().get()), "byte map");
        }
        double reference = Bench.figure(bench.references().run("maps", 0, length), "byte map");
        bench.bandwidth("byte map", 2L * length, seconds, REFERENCE, reference);
    }

    private static float[] randomFloats(int length, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        float[] floats = new float[length];
        for (int i = 0; i < length; i++) {
            floats[i] = random.nextFloat();
        }
        return floats;
    }
}
