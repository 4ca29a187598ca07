package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuKernel;
import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.NeedsGpu;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Floating-point sums and products in variables have the JVM's bits, however their terms are applied. */
class OrderedTotalTest extends DeviceTest {
    private static final List<String> FOLDINGS = List.of("in order", "by a block", "by the device");
    /** Nine tiles and a part, so that a span of tiles is left incomplete. */
    private static final int LONG = 9 * 4096 + 1234;

    private void sameByEveryFolding(GpuSupplier<?> work) {
        for (String folding : FOLDINGS) {
            Schedules.force(folding + ",ordered,terms,as one nest");
            same(work);
        }
    }

    private void sameBy(String remark, GpuSupplier<?> work) {
        sameByEveryFolding(work);
        assertTrue(gpu.explain(work).toString().contains(remark), gpu.explain(work)::toString);
    }

    static float sum(float[] terms) {
        float sum = 0;
        for (float term : terms) {
            sum += term;
        }
        return sum;
    }

    static double sum(double[] terms) {
        double sum = 0;
        for (double term : terms) {
            sum += term;
        }
        return sum;
    }

    static Stream<Named<IntToDoubleFunction>> terms() {
        SplittableRandom random = new SplittableRandom(1);
        return Stream.of(
                Named.of("uniform", i -> random.nextDouble()),
                Named.of("negative", i -> -random.nextDouble()),
                Named.of("tenths", i -> 0.1),
                Named.of("zero mean", i -> random.nextDouble() - 0.5),
                Named.of("skewed", i -> 0.01 / (random.nextDouble() + 1e-6)),
                Named.of("float ties, then no growth", i -> i == 0 ? 0x1p24 - 20_000 : i % 3 * 0.5 + 0.5),
                Named.of("double ties", i -> i == 0 ? 0x1p52 + 1 : random.nextInt(-3, 5) * 0.5),
                Named.of("biased rounding", i -> i == 0 ? 0x1p20 : i % 50 == 0 ? 2000 : 0.07),
                Named.of("around a power of two", i -> i == 0 ? 1024 : i % 2 == 0 ? 3e-5 : -3.1e-5),
                Named.of("just below a stalled total", i -> i == 0 ? 0x1p24 : i % 5000 == 0 ? -0.75 : 0.9),
                Named.of("cancelling", i -> i % 97 == 0 ? 1e20 : i % 97 == 40 ? -1e20 : random.nextDouble()),
                Named.of("every exponent", i -> Math.scalb(random.nextDouble() - 0.4, random.nextInt(-40, 40))),
                Named.of("subnormal floats", i -> random.nextInt(-100, 400) * (double) Float.MIN_VALUE),
                Named.of("subnormal doubles", i -> random.nextInt(-100, 400) * Double.MIN_VALUE),
                Named.of("mostly zeros", i -> i % 9001 == 0 ? 1 : -0.0),
                Named.of("overflowing", i -> i < 30_000 ? 2e34 : -1e38),
                Named.of("opposite infinities", i -> i == 9000 ? 1 / 0.0 : i == 25_000 ? -1 / 0.0 : 1),
                Named.of("a NaN behind a stalled total", i -> i == 0 ? 1e30 : i == 20_000 ? Double.NaN : 1));
    }

    @ParameterizedTest
    @MethodSource("terms")
    void sums(IntToDoubleFunction term) {
        double[] doubles = IntStream.range(0, LONG).mapToDouble(term).toArray();
        float[] floats = floats(doubles);
        sameByEveryFolding(() -> sum(doubles));
        sameByEveryFolding(() -> sum(floats));
    }

    /** Only so many terms get further rounds of prediction, and several steps of the walk. */
    @NeedsGpu
    @ParameterizedTest
    @MethodSource("terms")
    void longSums(IntToDoubleFunction term) {
        double[] doubles = IntStream.range(0, (1 << 24) + 4099).mapToDouble(term).toArray();
        float[] floats = floats(doubles);
        assertEquals(sum(doubles), gpu.submit(() -> sum(doubles)).get());
        assertEquals(sum(floats), gpu.submit(() -> sum(floats)).get());
        assertTrue(gpu.stats().kernelLaunches() > 0);
    }

    private static float[] floats(double[] doubles) {
        float[] floats = new float[doubles.length];
        for (int i = 0; i < floats.length; i++) {
            floats[i] = (float) doubles[i];
        }
        return floats;
    }

    @Test
    void aTotalThatStraysFromItsPredictionIsPredictedAfresh() {
        int n = (1 << 21) + 5000;
        same(() -> {
            float sum = 0;
            for (int i = 0; i < n; i++) {
                sum += i == 0 ? 0x1p24f : i < 1_500_000 ? (i & 1) == 0 ? 1e9f : -1e9f : 2.5f;
            }
            return sum;
        });
    }

    @Test
    void lengthsAroundLeavesAndTiles() {
        for (int n : new int[] {1, 15, 17, 4095, 4096, 4097, 8192}) {
            float[] terms = in.floats(n);
            sameByEveryFolding(() -> sum(terms));
        }
        sameEvenIfIdle(() -> sum(new float[N - N]));
    }

    @Test
    void theSignOfZeroSurvives() {
        float[] zeros = new float[LONG];
        Arrays.fill(zeros, -0f);
        for (float middle : new float[] {-0f, 0f}) {
            zeros[10_000] = middle;
            sameByEveryFolding(() -> {
                float sum = -0f;
                for (float zero : zeros) {
                    sum += zero;
                }
                return sum;
            });
        }
    }

    @Test
    void aProductWhoseFirstFactorIsZero() {
        double[] factors = new double[4000];
        Arrays.fill(factors, 1, 4000, 2);
        same(() -> {
            double product = 1;
            for (double factor : factors) {
                product *= factor;
            }
            return product;
        });
    }

    @Test
    void widenedFusedAndSubtractedTerms() {
        double[] d = in.doubles(LONG);
        float[] f = in.floats(LONG);
        sameBy("computed as they are applied", () -> {
            float widened = 3;
            double fused = 1;
            float less = 0;
            for (int i = 0; i < f.length; i++) {
                widened += d[i];
                fused = Math.fma(d[i], f[i], fused);
                less -= f[i];
            }
            return new double[] {widened, fused, less};
        });
    }

    @Test
    void severalKindsOfUpdateToOneVariable() {
        double[] d = in.doubles(5000);
        float[] f = in.floats(5000);
        sameBy("recorded", () -> {
            float mixed = 0;
            double fused = 0;
            float product = 1;
            for (int i = 0; i < f.length; i++) {
                mixed += f[i];
                mixed += d[i];
                mixed = f[i] > 0.5f ? mixed - 0.3f : mixed + 0.7f;
                fused = Math.fma(d[i], d[i], fused) - f[i];
                product *= 1 + (d[i] - 0.5) / 100;
            }
            return new double[] {mixed, fused, product};
        });
    }

    @Test
    void besideStoresAndOtherReductions() {
        float[] x = in.floats(LONG);
        float[] y = in.floats(LONG);
        int[] at = in.ints(LONG, 0, LONG);
        sameBy("recorded", () -> {
            float dot = 0;
            int count = 0;
            float best = -1;
            int where = -1;
            for (int i = 0; i < x.length; i++) {
                y[i] += 2 * x[at[i]];
                if (y[i] > 1) {
                    dot += y[i] * x[i];
                    count++;
                }
                if (y[i] > best) {
                    best = y[i];
                    where = i;
                }
            }
            return new float[] {dot, count, best, where};
        });
    }

    @Test
    void overRectanglesAndTriangles() {
        int n = 150;
        double[] a = in.doubles(n * n);
        sameByEveryFolding(() -> {
            double all = 0;
            double lower = 0;
            for (int i = 0; i < n; i++) {
                for (int j = 0; j < n; j++) {
                    all += a[j * n + i];
                }
            }
            for (int i = 0; i < n; i++) {
                for (int j = 0; j < i; j++) {
                    lower += 1 / (a[i] - a[j] + 2);
                }
            }
            return all + 3 * lower;
        });
    }

    @Test
    void termsBeforeInsideAndAfterAnInnerLoop() {
        float[] a = in.floats(40 * 300);
        float[] rows = new float[300];
        sameByEveryFolding(() -> {
            float sum = 0;
            for (int i = 0; i < rows.length; i++) {
                sum += i;
                float most = 0;
                for (int j = 0; j < a.length / rows.length; j++) {
                    sum -= a[i * 40 + j];
                    most = Math.max(most, a[i * 40 + j]);
                }
                rows[i] = most;
                sum += most;
            }
            return sum;
        });
    }

    @Test
    void innerLoopsWhoseLengthsComeFromTheData() {
        int[] lengths = in.ints(3000, 0, 9);
        float[] a = in.floats(3000);
        sameBy("counted", () -> {
            float sum = 0;
            for (int i = 0; i < a.length; i++) {
                float v = a[i] * 50;
                while (v > 1) {
                    v /= 3;
                    sum += v;
                }
                for (int k = 0; k < lengths[i]; k++) {
                    if (k * v > 4) {
                        break;
                    }
                    sum -= k * 0.1f;
                }
                a[i] = v;
            }
            return sum;
        });
    }

    @Test
    void aFaultAmongCountedTermsIsTheEarliest() {
        int[] ends = in.ints(500, 0, 100);
        float[] a = in.floats(90);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> {
            float sum = 0;
            for (int end : ends) {
                for (int k = 0; k < end; k++) {
                    sum += a[k];
                }
            }
            return sum;
        });
    }

    @Test
    void anUpdateThatIsLaterDroppedRunsInOneThread() {
        float[] a = in.floats(64 * 50);
        int[] kept = new int[50];
        sameBy("one thread runs it all", () -> {
            float sum = 0;
            int count = 0;
            for (int i = 0; i < kept.length; i++) {
                float tried = sum;
                for (int j = 0; j < a.length / kept.length; j++) {
                    tried += a[i * 64 + j];
                }
                if (a[i] > 0.5f) {
                    kept[i] = 1;
                    sum = tried;
                    count++;
                }
            }
            return sum + count;
        });
    }

    @Test
    void aTotalInAnElementAndOneThatFeedsTheNextLoop() {
        float[] a = in.floats(LONG);
        float[] total = {5};
        sameByEveryFolding(() -> {
            for (float v : a) {
                total[0] += v;
            }
            float mean = sum(a) / a.length;
            float squares = mean;
            for (float v : a) {
                squares += (v - mean) * (v - mean);
            }
            return squares;
        });
    }

    @Test
    void anOffsetThatStopsFallingAroundExactSums() {
        int m = 24;
        double[] a = in.doubles(2 * m);
        double[] b = in.doubles(2 * m);
        same(() -> {
            double[] out = new double[a.length];
            int offset = m;
            for (int i = 0; i < out.length; i++) {
                if (i < m) {
                    offset--;
                }
                for (int k = 0; k < m; k++) {
                    out[i] += a[k] * b[offset + k];
                }
            }
            return out;
        });
    }

    /** More terms than are recorded, counted or computed at a time. */
    @NeedsGpu
    @Test
    void totalsCarryFromStripToStrip() {
        int n = 12_001;
        float[] x = in.floats(n);
        same(() -> {
            double energy = 0;
            long close = 0;
            for (int i = 0; i < n; i++) {
                for (int j = 0; j < n; j++) {
                    energy += 1 / (0.1 + Math.abs(x[i] - x[j]));
                    close += Math.abs(x[i] - x[j]) < 0.1f ? 1 : 0;
                }
            }
            return energy + close;
        });
        same(() -> {
            double sum = 0;
            for (int i = 0; i < 5_000_000; i++) {
                for (int v = i; v > 0; v /= 2) {
                    sum += v * 0.3;
                }
            }
            return sum;
        });
        same(() -> {
            double sum = 0;
            for (long i = 1; i < 600_000_000L; i++) {
                sum += 1.0 / i;
            }
            return sum;
        });
    }

    @GpuKernel(reassociate = true)
    static float regrouped(float[] terms) {
        return sum(terms);
    }

    @Test
    void reassociateRegroupsInWhatItCalls() {
        float[] tenths = new float[200_000];
        Arrays.fill(tenths, 0.1f);
        float regrouped = gpu.submit(() -> regrouped(tenths)).get();
        assertNotEquals(sum(tenths), regrouped);
        assertEquals(20_000, regrouped, 0.1);
    }
}
