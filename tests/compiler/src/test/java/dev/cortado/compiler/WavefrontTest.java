package dev.cortado.compiler;

import dev.cortado.GpuSupplier;
import org.junit.jupiter.api.Test;

/** Tables whose points need those above and to the left are filled in one launch, in Java's order for each element. */
class WavefrontTest extends KernelFormTest {
    private static final String FORM = "wavefront";

    static int[][] editDistances(int[] a, int[] b) {
        int[][] d = new int[a.length + 1][b.length + 1];
        for (int j = 0; j <= b.length; j++) d[0][j] = j;
        for (int i = 1; i <= a.length; i++) {
            d[i][0] = i;
            for (int j = 1; j <= b.length; j++) {
                d[i][j] = Math.min(d[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1),
                        Math.min(d[i - 1][j], d[i][j - 1]) + 1);
            }
        }
        return d;
    }

    @Test
    void editDistanceOfAnyShape() {
        for (int[] size : new int[][] {{1, 1}, {70, 33}, {5, 200}, {130, 3}}) {
            int[] a = in.ints(size[0], 0, 4), b = in.ints(size[1], 0, 4);
            runsAs(FORM, () -> editDistances(a, b));
        }
    }

    @Test
    void editDistanceInTwoRowsAndInOne() {
        int[] a = in.ints(70, 0, 4), b = in.ints(45, 0, 4);
        runsAs(FORM, () -> {
            int[] previous = new int[b.length + 1], current = new int[b.length + 1];
            for (int j = 0; j <= b.length; j++) previous[j] = j;
            for (int i = 1; i <= a.length; i++) {
                current[0] = i;
                for (int j = 1; j <= b.length; j++) {
                    current[j] = Math.min(previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1),
                            Math.min(previous[j], current[j - 1]) + 1);
                }
                int[] spare = previous;
                previous = current;
                current = spare;
            }
            return previous;
        });
        runsAs(FORM, () -> {
            int[] row = new int[b.length + 1];
            for (int i = 0; i < a.length; i++) {
                int diagonal = row[0];
                for (int j = 1; j <= b.length; j++) {
                    int above = row[j];
                    row[j] = a[i] == b[j - 1] ? diagonal + 1 : Math.max(above, row[j - 1]);
                    diagonal = above;
                }
            }
            return row;
        });
    }

    static double relax(double[] a, int n, int width) {
        double change = 0;
        for (int i = 1; i < n - 1; i++) {
            for (int j = 1; j < n - 1; j++) {
                int at = i * width + j;
                double next = (a[at - width - 1] + a[at - width + 1] + a[at - 1] + a[at + 1] + a[at + width - 1]
                        + a[at + width]) / 6;
                change += Math.abs(next - a[at]);
                a[at] = next;
            }
        }
        return change;
    }

    @Test
    void gaussSeidelIsSkewedAndItsResidualKeepsItsOrder() {
        double[] a = in.doubles(70 * 75);
        int n = in.opaque(70), width = in.opaque(75), narrow = in.opaque(60);
        runsAs(FORM, () -> relax(a, n, width) + relax(a, n, width));
        same(() -> relax(a, n, narrow) + relax(a, n, width));
    }

    @Test
    void localAlignmentKeepsItsFirstBestCell() {
        int[] a = in.ints(50, 0, 3), b = in.ints(67, 0, 3);
        runsAs(FORM, () -> {
            int w = b.length + 1, best = 0, at = -1;
            int[] h = new int[(a.length + 1) * w];
            for (int i = 1; i <= a.length; i++) {
                for (int j = 1; j < w; j++) {
                    int score = Math.max(h[(i - 1) * w + j - 1] + (a[i - 1] == b[j - 1] ? 2 : -3),
                            Math.max(h[(i - 1) * w + j], h[i * w + j - 1]) - 2);
                    h[i * w + j] = score = Math.max(score, 0);
                    if (score > best) {
                        best = score;
                        at = i * w + j;
                    }
                }
            }
            return best * 10_000 + at;
        });
    }

    @Test
    void aSummedAreaTableOfFloatsAndATableFilledBackwards() {
        float[] a = in.floats(40 * 70);
        int rows = in.opaque(40), columns = in.opaque(70);
        runsAs(FORM, () -> {
            float[] table = new float[(rows + 1) * columns];
            for (int y = 0; y < rows; y++) {
                float run = 0;
                for (int x = 0; x < columns; x++) {
                    table[(y + 1) * columns + x] = table[y * columns + x] + (run += a[y * columns + x]);
                }
            }
            return table;
        });
        runsAs(FORM, () -> {
            for (int y = rows - 2; y >= 0; y--) {
                for (int x = columns - 2; x >= 0; x--) {
                    a[y * columns + x] += Math.min(a[(y + 1) * columns + x], a[y * columns + x + 1]);
                }
            }
            return a;
        });
    }

    @Test
    void intervalsAreFilledFromTheDiagonalOut() {
        int[] letters = in.ints(45, 0, 4);
        runsAs(FORM, () -> {
            int n = letters.length;
            int[][] t = new int[n][n];
            for (int i = n - 2; i >= 0; i--) {
                for (int j = i + 1; j < n; j++) {
                    t[i][j] = t[i + 1][j - 1] + (letters[i] + letters[j] == 3 ? 1 : 0);
                    for (int k = i; k < j; k++) t[i][j] = Math.max(t[i][j], t[i][k] + t[k + 1][j]);
                }
            }
            return t;
        });
    }

    static double[][] cholesky(double[][] a) {
        int n = a.length;
        double[][] l = new double[n][n];
        for (int j = 0; j < n; j++) {
            double[] row = l[j];
            double d = 0;
            for (int k = 0; k < j; k++) {
                double s = 0;
                for (int i = 0; i < k; i++) s += l[k][i] * row[i];
                row[k] = s = (a[j][k] - s) / l[k][k];
                d += s * s;
            }
            d = a[j][j] - d;
            if (d <= 0) throw new IllegalArgumentException("not positive definite");
            row[j] = Math.sqrt(d);
        }
        return l;
    }

    @Test
    void aLeftLookingCholeskyRunsItsSumsEarlyAndThrowsWhereJavaDoes() {
        double[][] a = dominant(53);
        runsAs(FORM, () -> cholesky(a));
        runsSaying("as far as the wavefront has come", () -> cholesky(a));
        a[50] = new double[3];
        a[40][40] = -1;
        throwsAs(FORM, IllegalArgumentException.class, () -> cholesky(a));
        a[37] = new double[20];
        throwsAs(FORM, ArrayIndexOutOfBoundsException.class, () -> cholesky(a));
    }

    @Test
    void luInDoolittlesOrder() {
        int n = in.opaque(50);
        double[] a = flat(dominant(n));
        runsAs(FORM, () -> {
            for (int i = 0; i < n; i++) {
                for (int j = 0; j < i; j++) {
                    for (int k = 0; k < j; k++) a[i * n + j] -= a[i * n + k] * a[k * n + j];
                    a[i * n + j] /= a[j * n + j];
                }
                for (int j = i; j < n; j++) for (int k = 0; k < i; k++) a[i * n + j] -= a[i * n + k] * a[k * n + j];
            }
            return a;
        });
    }

    @Test
    void triangularSolvesAndLongestRisingRunsHaveOneColumn() {
        double[][] l = dominant(300);
        double[] x = in.doubles(300);
        runsAs(FORM, () -> {
            for (int i = 0; i < x.length; i++) {
                for (int j = 0; j < i; j++) x[i] -= l[i][j] * x[j];
                x[i] /= l[i][i];
            }
            return x;
        });
        runsAs(FORM, () -> {
            for (int i = x.length - 1; i >= 0; i--) {
                double sum = x[i];
                for (int j = x.length - 1; j > i; j--) sum -= l[i][j] * x[j];
                x[i] = sum / l[i][i];
            }
            return x;
        });
        runsAs(FORM, () -> {
            int[] longest = new int[x.length];
            for (int i = 0; i < x.length; i++) {
                longest[i] = 1;
                for (int j = 0; j < i; j++) if (x[j] < x[i]) longest[i] = Math.max(longest[i], longest[j] + 1);
            }
            return longest;
        });
    }

    @Test
    void aDependenceThatNoSkewStraightensIsNoWavefront() {
        int n = in.opaque(40);
        int[] a = in.ints(n * n);
        sameOrRefused(() -> {
            for (int i = 1; i < n; i++) {
                for (int j = 1; j < n; j++) a[i * n + j] += a[i * n + j - 1] * a[(i - 1) * n + n - j];
            }
            return a;
        });
    }

    static double[][] factorByRows(double[][] a, double[][] l) {
        for (int i = 0; i < a.length; i++) {
            for (int j = 0; j <= i; j++) {
                double sum = 0;
                for (int k = 0; k < j; k++) sum += l[i][k] * l[j][k];
                if (i != j) {
                    l[i][j] = (a[i][j] - sum) / l[j][j];
                } else if (a[i][i] <= sum) {
                    throw new IllegalArgumentException("not positive definite");
                } else {
                    l[i][i] = Math.sqrt(a[i][i] - sum);
                }
            }
        }
        return l;
    }

    @Test
    void aCholeskyWithABranchForItsDiagonalRunsAlsoAfterACallWithRaggedRows() {
        double[][] a = dominant(37), l = new double[37][37];
        GpuSupplier<?> work = () -> factorByRows(a, l);
        l[5] = new double[6];
        sameOrRefused(work);
        l[5] = new double[37];
        runsAs("wavefront", work);
        a[20][20] = a[30][30] = -1;
        throwsAs("wavefront", IllegalArgumentException.class, work);
    }
}
