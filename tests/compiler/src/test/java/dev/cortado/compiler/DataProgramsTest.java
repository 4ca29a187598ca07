package dev.cortado.compiler;

import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Algorithms over tables, graphs and sequences, written as they would be for the JVM. */
class DataProgramsTest extends DeviceTest {
    static int[] kMeans(float[][] points, float[][] centres, int rounds) {
        int[] nearest = new int[points.length];
        for (int round = 0; round < rounds; round++) {
            for (int p = 0; p < points.length; p++) {
                float best = Float.MAX_VALUE;
                for (int c = 0; c < centres.length; c++) {
                    float distance = 0;
                    for (int d = 0; d < 2; d++) distance += Math.abs(points[p][d] - centres[c][d]);
                    if (distance < best) {
                        best = distance;
                        nearest[p] = c;
                    }
                }
            }
            float[][] sums = new float[centres.length][2];
            int[] counts = new int[centres.length];
            for (int p = 0; p < points.length; p++) {
                counts[nearest[p]]++;
                for (int d = 0; d < 2; d++) sums[nearest[p]][d] += points[p][d];
            }
            for (int c = 0; c < centres.length; c++) {
                for (int d = 0; d < 2; d++) centres[c][d] = sums[c][d] / Math.max(1, counts[c]);
            }
        }
        return nearest;
    }

    @Test
    void kMeansOfWholeNumbersIsExact() {
        float[][] points = new float[200][], centres = {{1, 1}, {50, 80}, {90, 9}};
        Arrays.setAll(points, p -> new float[] {p * 37 % 101, p * 53 % 97});
        same(() -> kMeans(points, centres, 3));
    }

    @Test
    void pageRankPushesAlongEdges() {
        int[] from = in.ints(N, 0, 60), to = in.ints(N, 0, 60);
        close(1e-12, () -> {
            int[] degree = new int[60];
            for (int source : from) degree[source]++;
            double[] rank = new double[60];
            Arrays.fill(rank, 1.0 / 60);
            for (int round = 0; round < 4; round++) {
                double[] next = new double[60];
                Arrays.fill(next, 0.15 / 60);
                for (int e = 0; e < from.length; e++) next[to[e]] += 0.85 * rank[from[e]] / degree[from[e]];
                rank = next;
            }
            return rank;
        });
    }

    @Test
    void floydWarshallRereadsTheRowThatItMayWrite() {
        int n = in.opaque(12);
        int[] d = in.ints(n * n, -1, 99);
        sameOrRefused(() -> {
            for (int k = 0; k < n; k++) {
                for (int i = 0; i < n; i++) {
                    for (int j = 0; j < n; j++) d[i * n + j] = Math.min(d[i * n + j], d[i * n + k] + d[k * n + j]);
                }
            }
            return d;
        });
    }

    @Test
    void knapsackTable() {
        int[] weight = in.ints(9, 1, 30), value = in.ints(9, 1, 99);
        same(() -> {
            int[][] best = new int[weight.length + 1][101];
            for (int i = 1; i <= weight.length; i++) {
                for (int w = 0; w <= 100; w++) {
                    best[i][w] = best[i - 1][w];
                    if (weight[i - 1] <= w) {
                        best[i][w] = Math.max(best[i][w], best[i - 1][w - weight[i - 1]] + value[i - 1]);
                    }
                }
            }
            return best[weight.length][100];
        });
    }

    @Test
    void sieveOfEratosthenes() {
        int limit = in.opaque(3000);
        same(() -> {
            boolean[] composite = new boolean[limit + 1];
            for (int p = 2; p * p <= limit; p++) {
                if (composite[p]) continue;
                for (int multiple = p * p; multiple <= limit; multiple += p) composite[multiple] = true;
            }
            int primes = 0;
            for (int i = 2; i <= limit; i++) {
                if (!composite[i]) primes++;
            }
            return primes;
        });
    }

    @Test
    void prefixSumsByDoubling() {
        int[] a = in.ints(N);
        same(() -> {
            int[] sums = a.clone();
            for (int reach = 1; reach < sums.length; reach <<= 1) {
                int[] before = sums.clone();
                for (int i = reach; i < sums.length; i++) sums[i] += before[i - reach];
            }
            return sums;
        });
    }

    @Test
    void occurrencesOfAPattern() {
        char[] text = "the theme then thinned; other themes throve. ".repeat(9).toCharArray(), word = {'t', 'h', 'e'};
        same(() -> {
            int count = 0;
            positions:
            for (int i = 0; i <= text.length - word.length; i++) {
                for (int j = 0; j < word.length; j++) {
                    if (text[i + j] != word[j]) continue positions;
                }
                count++;
            }
            return count;
        });
    }

    @Test
    void theFirstPairWithAGivenSum() {
        int[] a = in.ints(90, 0, 500);
        same(() -> {
            for (int i = 0; i < a.length; i++) {
                for (int j = i + 1; j < a.length; j++) {
                    if (a[i] + a[j] == 400) return new int[] {i, j};
                }
            }
            return null;
        });
    }

    @Test
    void theClosestPair() {
        double[] x = in.doubles(60);
        same(() -> {
            double best = Double.MAX_VALUE;
            int first = -1, second = -1;
            for (int i = 0; i < x.length; i++) {
                for (int j = 0; j < i; j++) {
                    double gap = Math.abs(x[i] - x[j]);
                    if (gap < best) {
                        best = gap;
                        first = i;
                        second = j;
                    }
                }
            }
            return new int[] {first, second};
        });
    }

    @Test
    void base64OfWholeTriples() {
        byte[] data = in.bytes(3 * 200);
        char[] alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/".toCharArray();
        same(() -> {
            char[] out = new char[data.length / 3 * 4];
            int at = 0;
            for (int i = 0; i < data.length; ) {
                int bits = (data[i++] & 255) << 16 | (data[i++] & 255) << 8 | data[i++] & 255;
                out[at++] = alphabet[bits >> 18];
                out[at++] = alphabet[bits >> 12 & 63];
                out[at++] = alphabet[bits >> 6 & 63];
                out[at++] = alphabet[bits & 63];
            }
            return out;
        });
    }

    @Test
    void packingFlagsIntoWords() {
        boolean[] flags = in.booleans(N);
        same(() -> {
            long[] words = new long[(flags.length + 63) / 64];
            for (int i = 0; i < flags.length; i++) {
                if (flags[i]) words[i >> 6] |= 1L << i;
            }
            return words;
        });
    }

    @Test
    void aDenseLayerWithSoftmaxRows() {
        int batch = in.opaque(9), inputs = batch + 4, outputs = batch - 2;
        float[] x = in.floats(batch * inputs), weights = in.floats(outputs * inputs);
        close(1e-6, () -> {
            float[] y = new float[batch * outputs];
            for (int b = 0; b < batch; b++) {
                float total = 0;
                for (int o = 0; o < outputs; o++) {
                    float sum = 0;
                    for (int i = 0; i < inputs; i++) sum += weights[o * inputs + i] * x[b * inputs + i];
                    y[b * outputs + o] = (float) Math.exp(sum);
                    total += y[b * outputs + o];
                }
                for (int o = 0; o < outputs; o++) y[b * outputs + o] /= total;
            }
            return y;
        });
    }
}
