package dev.cortado.compiler;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Holds the code of representative kernels to the files in {@code ptx/}, so that a change which could cost speed is
 * seen without a GPU. {@code ./dev snapshots} rewrites them.
 */
class PtxSnapshotTest extends DeviceTest {
    private static final String REWRITE_IN = System.getProperty("cortado.test.snapshots");
    private static final Pattern TUNED = Pattern.compile(
            "\\.entry (multiply_tiled64_vector|columnSums_across|(?!multiply|columnSums)\\w+_(vector|total))\\(");
    private static final String ADVICE = "; run ./dev snapshots and review the difference";

    private final float[] a = in.floats(64);
    private final float[] b = in.floats(64);
    private final int[] keys = in.ints(64, 0, 16);

    @Test
    void floatAdd() throws IOException {
        matches("float-add", () -> Kernels.add(a, b));
    }

    @Test
    void byteMap() throws IOException {
        byte[] pixels = in.bytes(64);
        matches("byte-map", () -> Kernels.brighten(pixels, 40));
    }

    @Test
    void intSum() throws IOException {
        matches("int-sum", () -> Kernels.sum(keys));
    }

    @Test
    void histogram() throws IOException {
        int bins = 16;
        matches("histogram", () -> Kernels.histogram(keys, bins));
    }

    @Test
    void gather() throws IOException {
        matches("gather", () -> Kernels.gather(a, keys));
    }

    @Test
    void matrixProduct() throws IOException {
        int n = keys.length / 8;
        matches("matrix-product", () -> Kernels.multiply(a, b, n));
    }

    @Test
    void columnSums() throws IOException {
        int width = keys.length / 8;
        matches("column-sums", () -> Kernels.columnSums(a, width));
    }

    private void matches(String name, GpuSupplier<?> work) throws IOException {
        same(work);
        String found = asOneModule(gpu.explain(work).ptx());
        String file = name + ".ptx";
        if (REWRITE_IN != null) {
            Files.writeString(Path.of(REWRITE_IN, file), found, US_ASCII);
            return;
        }
        try (InputStream snapshot = getClass().getResourceAsStream("/ptx/" + file)) {
            assertNotNull(snapshot, "there is no ptx/" + file + ADVICE);
            List<String> expected = new String(snapshot.readAllBytes(), US_ASCII).lines().toList();
            List<String> lines = found.lines().toList();
            for (int i = 0; i < Math.min(expected.size(), lines.size()); i++) {
                assertEquals(expected.get(i), lines.get(i), "ptx/" + file + ":" + (i + 1) + ADVICE);
            }
            assertEquals(expected.size(), lines.size(), "the lines of ptx/" + file + ADVICE);
        }
    }

    /** The kernels that large, well-behaved arguments get, under one header so that ptxas accepts the file. */
    private static String asOneModule(String modules) {
        assertTrue(TUNED.matcher(modules).find(), "there is no tuned kernel");
        String header = modules.substring(0, modules.indexOf("\n\n") + 2);
        return Stream.of(modules.split(Pattern.quote(header)))
                .filter(kernel -> TUNED.matcher(kernel).find())
                .collect(Collectors.joining("", header, ""));
    }

    private static final class Kernels {
        static float[] add(float[] a, float[] b) {
            float[] sum = new float[a.length];
            for (int i = 0; i < sum.length; i++) sum[i] = a[i] + b[i];
            return sum;
        }

        static byte[] brighten(byte[] pixels, int amount) {
            byte[] out = new byte[pixels.length];
            for (int i = 0; i < out.length; i++) out[i] = (byte) Math.min((pixels[i] & 0xff) + amount, 255);
            return out;
        }

        static int sum(int[] values) {
            int sum = 0;
            for (int value : values) sum += value;
            return sum;
        }

        static int[] histogram(int[] keys, int size) {
            int[] bins = new int[size];
            for (int key : keys) bins[key]++;
            return bins;
        }

        static float[] gather(float[] table, int[] indices) {
            float[] out = new float[indices.length];
            for (int i = 0; i < out.length; i++) out[i] = table[indices[i]];
            return out;
        }

        static float[] columnSums(float[] matrix, int width) {
            float[] sums = new float[width];
            int height = matrix.length / width;
            for (int j = 0; j < width; j++) {
                float sum = 0;
                for (int i = 0; i < height; i++) sum += matrix[i * width + j];
                sums[j] = sum;
            }
            return sums;
        }

        static float[] multiply(float[] a, float[] b, int n) {
            float[] c = new float[n * n];
            for (int i = 0; i < n; i++) {
                for (int j = 0; j < n; j++) {
                    float sum = 0;
                    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
                    c[i * n + j] = sum;
                }
            }
            return c;
        }
    }
}
