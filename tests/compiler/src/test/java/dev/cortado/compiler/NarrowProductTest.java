package dev.cortado.compiler;

import static dev.cortado.SmallFloats.fromBF16;
import static dev.cortado.SmallFloats.fromFP16;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.GpuKernel;
import dev.cortado.GpuSupplier;
import dev.cortado.SmallFloats;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Products with 16-bit and 8-bit operands run on tensor cores, and floats that meet them keep their accuracy. */
class NarrowProductTest extends DeviceTest {
    /** One half for a float would be out by ten times this. */
    private static final double TOLERANCE = 5e-6;
    private static final int BLOCK = 32;
    private static final int BLOCK_BYTES = 34;

    @BeforeEach
    void assumeHopper() {
        assumeTrue(TestDevice.get().computeCapability().equals("9.0"));
    }

    private void on(String form, double tolerance, GpuSupplier<?> work) {
        Schedules.force("as one nest,updates apart,tensor_" + form + "$");
        String report = gpu.explain(work).toString();
        assertTrue(report.contains("_tensor_" + form), report);
        close(tolerance, work);
    }

    private short[] halves(int count) {
        float[] floats = in.floats(count);
        short[] halves = new short[count];
        for (int i = 0; i < count; i++) halves[i] = SmallFloats.toFP16(floats[i]);
        return halves;
    }

    private short[] brains(int count) {
        short[] numbers = halves(count);
        for (int i = 0; i < count; i++) numbers[i] = SmallFloats.toBF16(fromFP16(numbers[i]));
        return numbers;
    }

    @GpuKernel(fastMath = true)
    static float[] halfByHalf(short[] a, short[] b, int rows, int columns, int inner) {
        float[] c = new float[rows * columns];
        for (int i = 0; i < rows; i++) {
            for (int j = 0; j < columns; j++) {
                float sum = 0;
                for (int k = 0; k < inner; k++) sum += fromFP16(a[i * inner + k]) * fromFP16(b[k * columns + j]);
                c[i * columns + j] = sum;
            }
        }
        return c;
    }

    @GpuKernel(fastMath = true)
    static float[] halfByFloat(short[] weights, float[] x, int rows, int count, int inner) {
        float[] out = new float[count * rows];
        for (int row = 0; row < rows; row++) {
            for (int t = 0; t < count; t++) {
                float sum = 0;
                for (int k = 0; k < inner; k++) sum += fromFP16(weights[row * inner + k]) * x[t * inner + k];
                out[t * rows + row] = sum;
            }
        }
        return out;
    }

    @GpuKernel(fastMath = true)
    static float[] brainByFloat(short[] weights, float[] x, int rows, int count, int inner) {
        float[] out = new float[count * rows];
        for (int k = 0; k < inner; k++) {
            for (int t = 0; t < count; t++) {
                for (int row = 0; row < rows; row++) {
                    out[t * rows + row] += x[k * count + t] * fromBF16(weights[k * rows + row]);
                }
            }
        }
        return out;
    }

    @GpuKernel(fastMath = true)
    static float[] blocksByFloat(ByteBuffer weights, float[] x, int rows, int count, int blocks) {
        float[] out = new float[count * rows];
        for (int row = 0; row < rows; row++) {
            for (int t = 0; t < count; t++) {
                float sum = 0;
                for (int b = 0; b < blocks; b++) {
                    int at = (row * blocks + b) * BLOCK_BYTES;
                    float part = 0;
                    for (int i = 0; i < BLOCK; i++) part += weights.get(at + 2 + i) * x[(t * blocks + b) * BLOCK + i];
                    sum += part * fromFP16(weights.getShort(at));
                }
                out[t * rows + row] = sum;
            }
        }
        return out;
    }

    /** Both operands are in groups with a scale each, as in llama2.c. */
    @GpuKernel(fastMath = true)
    static float[] groupsByGroups(byte[] weights, byte[] x, float[] scales, int count, int groups, int size) {
        float[] out = new float[count * count];
        for (int row = 0; row < count; row++) {
            for (int t = 0; t < count; t++) {
                float sum = 0;
                for (int g = 0; g < groups; g++) {
                    int part = 0;
                    for (int i = 0; i < size; i++) {
                        part += weights[(row * groups + g) * size + i] * x[(t * groups + g) * size + i];
                    }
                    sum += part * scales[row * groups + g] * scales[(count + t) * groups + g];
                }
                out[t * count + row] = sum;
            }
        }
        return out;
    }

    static int[] byteByByte(byte[] a, byte[] b, int rows, int columns, int inner) {
        int[] c = new int[rows * columns];
        for (int i = 0; i < rows; i++) {
            for (int j = 0; j < columns; j++) {
                int sum = Integer.MAX_VALUE;
                for (int k = 0; k < inner; k++) sum += a[i * inner + k] * b[k * columns + j];
                c[i * columns + j] = sum;
            }
        }
        return c;
    }

    @ParameterizedTest
    @CsvSource({"wgmma256x128, 72, 200, 328", "wgmma64, 70, 9, 67", "mma128, 72, 72, 264"})
    void bothAreHalves(String form, int rows, int columns, int inner) {
        short[] a = halves(rows * inner), b = halves(inner * columns);
        on(form, TOLERANCE, () -> halfByHalf(a, b, rows, columns, inner));
    }

    @ParameterizedTest
    @CsvSource({"wgmma128, 130, 9, 328", "wgmma64, 20, 11, 1101", "mma64, 30, 21, 1096"})
    void oneIsAFloat(String form, int rows, int count, int inner) {
        short[] halves = halves(rows * inner), brains = brains(rows * inner);
        float[] x = in.floats(count * inner);
        on(form, TOLERANCE, () -> halfByFloat(halves, x, rows, count, inner));
        on(form, TOLERANCE, () -> brainByFloat(brains, x, rows, count, inner));
    }

    @ParameterizedTest
    @ValueSource(strings = {"wgmma64", "mma64"})
    void integersNeedNoFastMathAndWrap(String form) {
        int rows = in.opaque(20), columns = in.opaque(70), inner = in.opaque(400);
        byte[] a = in.bytes(rows * inner), b = in.bytes(inner * columns);
        on(form, 0, () -> byteByByte(a, b, rows, columns, inner));
    }

    private byte[] positiveBytes(int count) {
        byte[] bytes = in.bytes(count);
        for (int i = 0; i < count; i++) bytes[i] &= Byte.MAX_VALUE;
        return bytes;
    }

    @Test
    void weightsComeInBlocksWithAScale() {
        int rows = in.opaque(21), count = in.opaque(10), blocks = in.opaque(7), size = in.opaque(24);
        ByteBuffer weights = ByteBuffer.wrap(positiveBytes(rows * blocks * BLOCK_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
        short[] scales = halves(rows * blocks);
        for (int b = 0; b < scales.length; b++) weights.putShort(b * BLOCK_BYTES, scales[b]);
        float[] x = in.floats(count * blocks * BLOCK);
        on("wgmma64", TOLERANCE, () -> blocksByFloat(weights, x, rows, count, blocks));
        byte[] left = positiveBytes(count * blocks * size), right = positiveBytes(count * blocks * size);
        on("wgmma64", TOLERANCE, () -> groupsByGroups(left, right, x, count, blocks, size));
    }

    /** Each weight of 1 picks one float out of a row, whatever else the row holds. */
    @Test
    void floatsOfAnyRangeKeepTheirBits() {
        int n = in.opaque(40);
        short[] halves = new short[n * n], brains = new short[n * n];
        float[] x = in.floats(n * n);
        for (int i = 0; i < n; i++) {
            halves[i * n + i] = SmallFloats.toFP16(1);
            brains[i * n + i] = SmallFloats.toBF16(1);
        }
        int[] exponents = in.ints(n * n, -90, 127);
        for (int i = 0; i < x.length; i++) x[i] = Math.scalb(1 + x[i], exponents[i < n * n / 2 ? i / n : i]);
        on("wgmma64", 1e-6, () -> halfByFloat(halves, x, n, n, n));
        on("wgmma64", 1e-6, () -> brainByFloat(brains, x, n, n, n));
        Arrays.fill(x, 0, n, 77 * Float.MIN_VALUE);
        on("wgmma64", 1e-6, () -> halfByFloat(halves, x, n, n, n));
    }

    @Test
    void valuesThatAreNotFiniteReachOnlyTheirOwnSums() {
        int n = in.opaque(24);
        short[] halves = halves(n * n), brains = brains(n * n);
        float[] x = in.floats(n * n);
        x[3 * n + 1] = Float.NaN;
        x[5 * n + 20] = Float.POSITIVE_INFINITY;
        x[9 * n + 2] = Float.MAX_VALUE;
        halves[7 * n + 20] = 0;
        halves[11 * n + 4] = SmallFloats.toFP16(Float.NEGATIVE_INFINITY);
        on("wgmma64", TOLERANCE, () -> halfByFloat(halves, x, n, n, n));
        on("wgmma64", TOLERANCE, () -> brainByFloat(brains, x, n, n, n));
        on("wgmma64", TOLERANCE, () -> halfByHalf(halves, halves, n, n, n));
    }

    /** Tensor cores round toward zero, and with terms of one sign that would add up. */
    @Test
    void aLongSumDoesNotDrift() {
        int n = in.opaque(8), inner = in.opaque(8192);
        short[] weights = halves(n * inner);
        float[] x = in.floats(n * inner);
        Schedules.force("tensor_wgmma64");
        float[] sums = gpu.submit(() -> halfByFloat(weights, x, n, n, inner)).get();
        for (int at = 0; at < sums.length; at++) {
            double exact = 0;
            for (int k = 0; k < inner; k++) {
                exact += (double) fromFP16(weights[at % n * inner + k]) * x[at / n * inner + k];
            }
            assertEquals(exact, sums[at], 1e-5 * exact);
        }
    }

    @Test
    void largeProductsChooseWarpgroupsAndReadHalvesInPlace() {
        int n = in.opaque(2048), count = in.opaque(512);
        short[] a = new short[n * n];
        byte[] bytes = new byte[n * n / BLOCK * BLOCK_BYTES];
        float[] x = new float[count * n];
        ByteBuffer blocks = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        String plain = gpu.explain(() -> halfByHalf(a, a, n, n, n)).toString();
        assertTrue(plain.contains("tensor_wgmma256x128"), plain);
        assertFalse(plain.contains("_pack"), plain);
        Widths.requireWide("tensor_wgmma", gpu.explain(() -> halfByFloat(a, x, n, count, n)));
        Widths.requireWide("tensor_wgmma", gpu.explain(() -> blocksByFloat(blocks, x, n, count, n / BLOCK)));
        Widths.requireWide("tensor_wgmma", gpu.explain(() -> byteByByte(bytes, bytes, n, n, n)));
    }
}
