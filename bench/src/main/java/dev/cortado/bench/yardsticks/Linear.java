package dev.cortado.bench.yardsticks;

/** PolyBench's data-mining, BLAS, kernel and solver groups, in the textbook loop order. Row-major, flat. */
final class Linear {
    private Linear() {}

    static void correlation(int m, int n, double[] data, double[] corr, double[] mean, double[] dev) {
        double count = n;
        for (int j = 0; j < m; j++) {
            mean[j] = 0;
            for (int i = 0; i < n; i++) mean[j] += data[i * m + j];
            mean[j] /= count;
        }
        for (int j = 0; j < m; j++) {
            dev[j] = 0;
            for (int i = 0; i < n; i++) dev[j] += (data[i * m + j] - mean[j]) * (data[i * m + j] - mean[j]);
            dev[j] /= count;
            dev[j] = Math.sqrt(dev[j]);
            dev[j] = dev[j] <= 0.1 ? 1 : dev[j];
        }
        for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++) {
                data[i * m + j] -= mean[j];
                data[i * m + j] /= Math.sqrt(count) * dev[j];
            }
        for (int i = 0; i < m - 1; i++) {
            corr[i * m + i] = 1;
            for (int j = i + 1; j < m; j++) {
                corr[i * m + j] = 0;
                for (int k = 0; k < n; k++) corr[i * m + j] += data[k * m + i] * data[k * m + j];
                corr[j * m + i] = corr[i * m + j];
            }
        }
        corr[(m - 1) * m + m - 1] = 1;
    }

    static void covariance(int m, int n, double[] data, double[] cov, double[] mean) {
        double count = n;
        for (int j = 0; j < m; j++) {
            mean[j] = 0;
            for (int i = 0; i < n; i++) mean[j] += data[i * m + j];
            mean[j] /= count;
        }
        for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++) data[i * m + j] -= mean[j];
        for (int i = 0; i < m; i++)
            for (int j = i; j < m; j++) {
                cov[i * m + j] = 0;
                for (int k = 0; k < n; k++) cov[i * m + j] += data[k * m + i] * data[k * m + j];
                cov[i * m + j] /= count - 1;
                cov[j * m + i] = cov[i * m + j];
            }
    }

    static void gemm(int ni, int nj, int nk, double alpha, double beta, double[] c, double[] a, double[] b) {
        for (int i = 0; i < ni; i++) {
            for (int j = 0; j < nj; j++) c[i * nj + j] *= beta;
            for (int k = 0; k < nk; k++)
                for (int j = 0; j < nj; j++) c[i * nj + j] += alpha * a[i * nk + k] * b[k * nj + j];
        }
    }

    static void gemver(int n, double alpha, double beta, double[] a, double[] u1, double[] v1, double[] u2,
            double[] v2, double[] w, double[] x, double[] y, double[] z) {
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) a[i * n + j] = a[i * n + j] + u1[i] * v1[j] + u2[i] * v2[j];
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) x[i] = x[i] + beta * a[j * n + i] * y[j];
        for (int i = 0; i < n; i++) x[i] = x[i] + z[i];
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) w[i] = w[i] + alpha * a[i * n + j] * x[j];
    }

    static void gesummv(int n, double alpha, double beta, double[] a, double[] b, double[] t, double[] x, double[] y) {
        for (int i = 0; i < n; i++) {
            t[i] = 0;
            y[i] = 0;
            for (int j = 0; j < n; j++) {
                t[i] = a[i * n + j] * x[j] + t[i];
                y[i] = b[i * n + j] * x[j] + y[i];
            }
            y[i] = alpha * t[i] + beta * y[i];
        }
    }

    static void symm(int m, int n, double alpha, double beta, double[] c, double[] a, double[] b) {
        for (int i = 0; i < m; i++)
            for (int j = 0; j < n; j++) {
                double below = 0;
                for (int k = 0; k < i; k++) {
                    c[k * n + j] += alpha * b[i * n + j] * a[i * m + k];
                    below += b[k * n + j] * a[i * m + k];
                }
                c[i * n + j] = beta * c[i * n + j] + alpha * b[i * n + j] * a[i * m + i] + alpha * below;
            }
    }

    static void syr2k(int m, int n, double alpha, double beta, double[] c, double[] a, double[] b) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j <= i; j++) c[i * n + j] *= beta;
            for (int k = 0; k < m; k++)
                for (int j = 0; j <= i; j++)
                    c[i * n + j] += a[j * m + k] * alpha * b[i * m + k] + b[j * m + k] * alpha * a[i * m + k];
        }
    }

    static void syrk(int m, int n, double alpha, double beta, double[] c, double[] a) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j <= i; j++) c[i * n + j] *= beta;
            for (int k = 0; k < m; k++)
                for (int j = 0; j <= i; j++) c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
        }
    }

    static void trmm(int m, int n, double alpha, double[] a, double[] b) {
        for (int i = 0; i < m; i++)
            for (int j = 0; j < n; j++) {
                for (int k = i + 1; k < m; k++) b[i * n + j] += a[k * m + i] * b[k * n + j];
                b[i * n + j] = alpha * b[i * n + j];
            }
    }

    static void mm2(int ni, int nj, int nk, int nl, double alpha, double beta, double[] t, double[] a, double[] b,
            double[] c, double[] d) {
        for (int i = 0; i < ni; i++)
            for (int j = 0; j < nj; j++) {
                t[i * nj + j] = 0;
                for (int k = 0; k < nk; k++) t[i * nj + j] += alpha * a[i * nk + k] * b[k * nj + j];
            }
        for (int i = 0; i < ni; i++)
            for (int j = 0; j < nl; j++) {
                d[i * nl + j] *= beta;
                for (int k = 0; k < nj; k++) d[i * nl + j] += t[i * nj + k] * c[k * nl + j];
            }
    }

    static void mm3(int ni, int nj, int nk, int nl, int nm, double[] e, double[] a, double[] b, double[] f,
            double[] c, double[] d, double[] g) {
        for (int i = 0; i < ni; i++)
            for (int j = 0; j < nj; j++) {
                e[i * nj + j] = 0;
                for (int k = 0; k < nk; k++) e[i * nj + j] += a[i * nk + k] * b[k * nj + j];
            }
        for (int i = 0; i < nj; i++)
            for (int j = 0; j < nl; j++) {
                f[i * nl + j] = 0;
                for (int k = 0; k < nm; k++) f[i * nl + j] += c[i * nm + k] * d[k * nl + j];
            }
        for (int i = 0; i < ni; i++)
            for (int j = 0; j < nl; j++) {
                g[i * nl + j] = 0;
                for (int k = 0; k < nj; k++) g[i * nl + j] += e[i * nj + k] * f[k * nl + j];
            }
    }

    static void atax(int m, int n, double[] a, double[] x, double[] y, double[] t) {
        for (int i = 0; i < n; i++) y[i] = 0;
        for (int i = 0; i < m; i++) {
            t[i] = 0;
            for (int j = 0; j < n; j++) t[i] = t[i] + a[i * n + j] * x[j];
            for (int j = 0; j < n; j++) y[j] = y[j] + a[i * n + j] * t[i];
        }
    }

    static void bicg(int m, int n, double[] a, double[] s, double[] q, double[] p, double[] r) {
        for (int i = 0; i < m; i++) s[i] = 0;
        for (int i = 0; i < n; i++) {
            q[i] = 0;
            for (int j = 0; j < m; j++) {
                s[j] = s[j] + r[i] * a[i * m + j];
                q[i] = q[i] + a[i * m + j] * p[j];
            }
        }
    }

    static void doitgen(int nr, int nq, int np, double[] a, double[] c4, double[] sum) {
        for (int r = 0; r < nr; r++)
            for (int q = 0; q < nq; q++) {
                for (int p = 0; p < np; p++) {
                    sum[p] = 0;
                    for (int s = 0; s < np; s++) sum[p] += a[(r * nq + q) * np + s] * c4[s * np + p];
                }
                for (int p = 0; p < np; p++) a[(r * nq + q) * np + p] = sum[p];
            }
    }

    static void mvt(int n, double[] x1, double[] x2, double[] y1, double[] y2, double[] a) {
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) x1[i] = x1[i] + a[i * n + j] * y1[j];
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) x2[i] = x2[i] + a[j * n + i] * y2[j];
    }

    static void cholesky(int n, double[] a) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < i; j++) {
                for (int k = 0; k < j; k++) a[i * n + j] -= a[i * n + k] * a[j * n + k];
                a[i * n + j] /= a[j * n + j];
            }
            for (int k = 0; k < i; k++) a[i * n + i] -= a[i * n + k] * a[i * n + k];
            a[i * n + i] = Math.sqrt(a[i * n + i]);
        }
    }

    static void durbin(int n, double[] r, double[] y) {
        double[] z = new double[n];
        y[0] = -r[0];
        double beta = 1, alpha = -r[0];
        for (int k = 1; k < n; k++) {
            beta = (1 - alpha * alpha) * beta;
            double sum = 0;
            for (int i = 0; i < k; i++) sum += r[k - i - 1] * y[i];
            alpha = -(r[k] + sum) / beta;
            for (int i = 0; i < k; i++) z[i] = y[i] + alpha * y[k - i - 1];
            for (int i = 0; i < k; i++) y[i] = z[i];
            y[k] = alpha;
        }
    }

    static void gramschmidt(int m, int n, double[] a, double[] r, double[] q) {
        for (int k = 0; k < n; k++) {
            double norm = 0;
            for (int i = 0; i < m; i++) norm += a[i * n + k] * a[i * n + k];
            r[k * n + k] = Math.sqrt(norm);
            for (int i = 0; i < m; i++) q[i * n + k] = a[i * n + k] / r[k * n + k];
            for (int j = k + 1; j < n; j++) {
                r[k * n + j] = 0;
                for (int i = 0; i < m; i++) r[k * n + j] += q[i * n + k] * a[i * n + j];
                for (int i = 0; i < m; i++) a[i * n + j] = a[i * n + j] - q[i * n + k] * r[k * n + j];
            }
        }
    }

    static void lu(int n, double[] a) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < i; j++) {
                for (int k = 0; k < j; k++) a[i * n + j] -= a[i * n + k] * a[k * n + j];
                a[i * n + j] /= a[j * n + j];
            }
            for (int j = i; j < n; j++)
                for (int k = 0; k < i; k++) a[i * n + j] -= a[i * n + k] * a[k * n + j];
        }
    }

    static void ludcmp(int n, double[] a, double[] b, double[] x, double[] y) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < i; j++) {
                double w = a[i * n + j];
                for (int k = 0; k < j; k++) w -= a[i * n + k] * a[k * n + j];
                a[i * n + j] = w / a[j * n + j];
            }
            for (int j = i; j < n; j++) {
                double w = a[i * n + j];
                for (int k = 0; k < i; k++) w -= a[i * n + k] * a[k * n + j];
                a[i * n + j] = w;
            }
        }
        for (int i = 0; i < n; i++) {
            double w = b[i];
            for (int j = 0; j < i; j++) w -= a[i * n + j] * y[j];
            y[i] = w;
        }
        for (int i = n - 1; i >= 0; i--) {
            double w = y[i];
            for (int j = i + 1; j < n; j++) w -= a[i * n + j] * x[j];
            x[i] = w / a[i * n + i];
        }
    }

    static void trisolv(int n, double[] l, double[] x, double[] b) {
        for (int i = 0; i < n; i++) {
            x[i] = b[i];
            for (int j = 0; j < i; j++) x[i] -= l[i * n + j] * x[j];
            x[i] = x[i] / l[i * n + i];
        }
    }
}
