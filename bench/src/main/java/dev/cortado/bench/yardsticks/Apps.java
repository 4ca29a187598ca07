package dev.cortado.bench.yardsticks;

/** Ten kernels in the manner of Rodinia and Parboil, as sequential programs. */
final class Apps {
    private Apps() {}

    static void hotspot(int steps, int n, float[] temp, float[] next, float[] power) {
        float[] from = temp, to = next;
        for (int t = 0; t < steps; t++) {
            for (int r = 0; r < n; r++)
                for (int c = 0; c < n; c++) {
                    float here = from[r * n + c];
                    float north = r > 0 ? from[(r - 1) * n + c] : here,
                            south = r < n - 1 ? from[(r + 1) * n + c] : here;
                    float west = c > 0 ? from[r * n + c - 1] : here, east = c < n - 1 ? from[r * n + c + 1] : here;
                    to[r * n + c] = here + 0.5f * (power[r * n + c] + (north + south - 2 * here) * 0.2f
                            + (east + west - 2 * here) * 0.2f + (80 - here) * 0.01f);
                }
            float[] swap = from;
            from = to;
            to = swap;
        }
    }

    /** Speckle-reducing anisotropic diffusion; the statistics are of the top-left roi x roi corner. */
    static void srad(int steps, int n, int roi, float[] img, float[] c, float[] dn, float[] ds, float[] dw,
            float[] de) {
        for (int t = 0; t < steps; t++) {
            float sum = 0, squares = 0;
            for (int i = 0; i < roi; i++)
                for (int j = 0; j < roi; j++) {
                    sum += img[i * n + j];
                    squares += img[i * n + j] * img[i * n + j];
                }
            float mean = sum / (roi * roi), q0 = (squares / (roi * roi) - mean * mean) / (mean * mean);
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++) {
                    int k = i * n + j;
                    float here = img[k];
                    dn[k] = img[Math.max(i - 1, 0) * n + j] - here;
                    ds[k] = img[Math.min(i + 1, n - 1) * n + j] - here;
                    dw[k] = img[i * n + Math.max(j - 1, 0)] - here;
                    de[k] = img[i * n + Math.min(j + 1, n - 1)] - here;
                    float g2 = (dn[k] * dn[k] + ds[k] * ds[k] + dw[k] * dw[k] + de[k] * de[k]) / (here * here);
                    float lap = (dn[k] + ds[k] + dw[k] + de[k]) / here, den = 1 + 0.25f * lap;
                    float q = (0.5f * g2 - 0.0625f * lap * lap) / (den * den);
                    c[k] = 1 / (1 + (q - q0) / (q0 * (1 + q0)));
                    if (c[k] < 0) c[k] = 0;
                    else if (c[k] > 1) c[k] = 1;
                }
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++) {
                    int k = i * n + j;
                    float south = c[Math.min(i + 1, n - 1) * n + j], east = c[i * n + Math.min(j + 1, n - 1)];
                    img[k] += 0.125f * (c[k] * dn[k] + south * ds[k] + c[k] * dw[k] + east * de[k]);
                }
        }
    }

    static void pathfinder(int rows, int cols, int[] wall, int[] first, int[] second) {
        int[] from = second, to = first;
        for (int j = 0; j < cols; j++) to[j] = wall[j];
        for (int t = 1; t < rows; t++) {
            int[] swap = from;
            from = to;
            to = swap;
            for (int j = 0; j < cols; j++) {
                int best = from[j];
                if (j > 0) best = Math.min(best, from[j - 1]);
                if (j < cols - 1) best = Math.min(best, from[j + 1]);
                to[j] = wall[t * cols + j] + best;
            }
        }
    }

    static void needleman(int n, int gap, int[] a, int[] b, int[] score) {
        int w = n + 1;
        for (int i = 0; i <= n; i++) score[i * w] = -i * gap;
        for (int j = 0; j <= n; j++) score[j] = -j * gap;
        for (int i = 1; i <= n; i++)
            for (int j = 1; j <= n; j++)
                score[i * w + j] = Math.max(score[(i - 1) * w + j - 1] + (a[i - 1] == b[j - 1] ? 5 : -3),
                        Math.max(score[(i - 1) * w + j], score[i * w + j - 1]) - gap);
    }

    static void bfs(int n, int[] start, int[] to, int[] level) {
        for (int v = 0; v < n; v++) level[v] = -1;
        level[0] = 0;
        boolean changed = true;
        for (int depth = 0; changed; depth++) {
            changed = false;
            for (int v = 0; v < n; v++)
                if (level[v] == depth)
                    for (int e = start[v]; e < start[v + 1]; e++)
                        if (level[to[e]] < 0) {
                            level[to[e]] = depth + 1;
                            changed = true;
                        }
        }
    }

    /** Pull form: row v of the CSR lists the vertices that link to v. */
    static void pagerank(int steps, int n, int[] start, int[] from, int[] outDegree, double[] rank, double[] share) {
        for (int v = 0; v < n; v++) rank[v] = 1.0 / n;
        for (int t = 0; t < steps; t++) {
            for (int v = 0; v < n; v++) share[v] = outDegree[v] > 0 ? rank[v] / outDegree[v] : 0;
            for (int v = 0; v < n; v++) {
                double sum = 0;
                for (int e = start[v]; e < start[v + 1]; e++) sum += share[from[e]];
                rank[v] = 0.15 / n + 0.85 * sum;
            }
        }
    }

    static final int[] CX = {0, 1, 0, -1, 0, 1, -1, -1, 1}, CY = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    static final float[] WEIGHT = {4f / 9, 1f / 9, 1f / 9, 1f / 9, 1f / 9, 1f / 36, 1f / 36, 1f / 36, 1f / 36};

    /** BGK on a torus: collide in place, then stream to the neighbours. One plane for each direction. */
    static void lbm(int steps, int n, float omega, float[] f, float[] g) {
        float[] from = f, to = g;
        for (int t = 0; t < steps; t++) {
            for (int y = 0; y < n; y++)
                for (int x = 0; x < n; x++) {
                    float rho = 0, ux = 0, uy = 0;
                    for (int d = 0; d < 9; d++) {
                        float v = from[(d * n + y) * n + x];
                        rho += v;
                        ux += CX[d] * v;
                        uy += CY[d] * v;
                    }
                    ux /= rho;
                    uy /= rho;
                    for (int d = 0; d < 9; d++) {
                        float cu = 3 * (CX[d] * ux + CY[d] * uy);
                        float rest = WEIGHT[d] * rho * (1 + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
                        from[(d * n + y) * n + x] += omega * (rest - from[(d * n + y) * n + x]);
                    }
                }
            for (int y = 0; y < n; y++)
                for (int x = 0; x < n; x++)
                    for (int d = 0; d < 9; d++)
                        to[(d * n + y) * n + x] = from[(d * n + (y - CY[d] + n) % n) * n + (x - CX[d] + n) % n];
            float[] swap = from;
            from = to;
            to = swap;
        }
    }

    /** Lennard-Jones forces with a cut-off of one cell, in a closed box. Particles are sorted by cell. */
    static void md(int side, int[] start, double[] x, double[] y, double[] z, double[] fx, double[] fy, double[] fz) {
        for (int cell = 0; cell < side * side * side; cell++) {
            int cx = cell % side, cy = cell / side % side, cz = cell / (side * side);
            for (int i = start[cell]; i < start[cell + 1]; i++) {
                double sx = 0, sy = 0, sz = 0;
                for (int c = Math.max(cz - 1, 0); c <= Math.min(cz + 1, side - 1); c++)
                    for (int b = Math.max(cy - 1, 0); b <= Math.min(cy + 1, side - 1); b++)
                        for (int a = Math.max(cx - 1, 0); a <= Math.min(cx + 1, side - 1); a++) {
                            int other = (c * side + b) * side + a;
                            for (int j = start[other]; j < start[other + 1]; j++) {
                                double dx = x[i] - x[j], dy = y[i] - y[j], dz = z[i] - z[j];
                                double r2 = dx * dx + dy * dy + dz * dz;
                                if (j != i && r2 < 1) {
                                    double s2 = 0.1 / (r2 + 0.05), s6 = s2 * s2 * s2,
                                            force = 24 * s6 * (2 * s6 - 1) * s2;
                                    sx += force * dx;
                                    sy += force * dy;
                                    sz += force * dz;
                                }
                            }
                        }
                fx[i] = sx;
                fy[i] = sy;
                fz[i] = sz;
            }
        }
    }

    static void layernorm(int rows, int n, float[] x, float[] gain, float[] bias, float[] y) {
        for (int r = 0; r < rows; r++) {
            float mean = 0;
            for (int j = 0; j < n; j++) mean += x[r * n + j];
            mean /= n;
            float variance = 0;
            for (int j = 0; j < n; j++) variance += (x[r * n + j] - mean) * (x[r * n + j] - mean);
            float scale = 1 / (float) Math.sqrt(variance / n + 1e-5f);
            for (int j = 0; j < n; j++) y[r * n + j] = (x[r * n + j] - mean) * scale * gain[j] + bias[j];
        }
    }

    /** Samples outside and voxels inside, as Parboil's sequential version has them. */
    static void mriq(int samples, int voxels, float[] kx, float[] ky, float[] kz, float[] re, float[] im,
            float[] mag, float[] x, float[] y, float[] z, float[] qr, float[] qi) {
        for (int k = 0; k < samples; k++) mag[k] = re[k] * re[k] + im[k] * im[k];
        for (int k = 0; k < samples; k++)
            for (int v = 0; v < voxels; v++) {
                float angle = 6.2831855f * (kx[k] * x[v] + ky[k] * y[v] + kz[k] * z[v]);
                qr[v] += mag[k] * (float) Math.cos(angle);
                qi[v] += mag[k] * (float) Math.sin(angle);
            }
    }
}
