package dev.cortado.bench.yardsticks;

import static dev.cortado.bench.yardsticks.Data.hash;
import static dev.cortado.bench.yardsticks.Data.unit;
import static dev.cortado.bench.yardsticks.Sizes.at;

import dev.cortado.bench.yardsticks.Data.Ref;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntUnaryOperator;

/** PolyBench's 30 computations and ten small applications, each with its sizes and inputs. */
@SuppressWarnings("NarrowCalculation") // Its divisions of integers find cells and limits, and are meant to truncate.
final class PolyCases {
    static final List<Case> ALL = new ArrayList<>();

    private static final double ALPHA = 1.5;
    private static final double BETA = 1.2;
    private static final Set<String> DEPENDENT = Set.of("cholesky", "lu", "ludcmp", "trisolv", "gramschmidt", "durbin",
            "floyd-warshall", "needleman-wunsch", "bfs", "seidel-2d", "nussinov");

    /**
     * The systems of adi are badly conditioned. Srad takes a variance as a difference of two long sums, so that the
     * JVM's own result is 1.1e-3 from what correctly rounded sums give.
     */
    private static final Map<String, Double> SENSITIVE = Map.of("adi", 1e-6, "srad", 3e-3);

    private PolyCases() {}

    private static void add(String name, Sizes tiny, Sizes middle, Sizes full, double tolerance, Case.Setup setup) {
        Group group = DEPENDENT.contains(name) ? Group.DEPENDENT : Group.POLY;
        ALL.add(new Case(name, group, tiny, middle, full, tolerance, SENSITIVE.getOrDefault(name, 0.0), setup));
    }

    private static int[] starts(int n, IntUnaryOperator count) {
        int[] start = new int[n + 1];
        for (int v = 0; v < n; v++) start[v + 1] = start[v] + count.applyAsInt(v);
        return start;
    }

    static {
        add("correlation", at(35, 37), at(391, 523), at(2600, 3000), 0, (d, s) -> {
            int m = s[0], n = s[1];
            Ref<double[]> x = d.d(n * m, 1), c = d.out(d.d(m * m)), mean = d.d(m), dev = d.d(m);
            return () -> Linear.correlation(m, n, x.a(), c.a(), mean.a(), dev.a());
        });
        add("covariance", at(35, 37), at(391, 523), at(2600, 3000), 0, (d, s) -> {
            int m = s[0], n = s[1];
            Ref<double[]> x = d.d(n * m, 1), c = d.out(d.d(m * m)), mean = d.d(m);
            return () -> Linear.covariance(m, n, x.a(), c.a(), mean.a());
        });
        add("gemm", at(33, 35, 37), at(391, 523, 450), at(2000, 2300, 2600), 0, (d, s) -> {
            int ni = s[0], nj = s[1], nk = s[2];
            Ref<double[]> c = d.d(ni * nj, 1), a = d.d(ni * nk, 2), b = d.d(nk * nj, 3);
            return () -> Linear.gemm(ni, nj, nk, ALPHA, BETA, c.a(), a.a(), b.a());
        });
        add("gemver", at(67), at(2051), at(8000), 0, (d, s) -> {
            int n = s[0];
            Ref<double[]> a = d.d(n * n, 1), u1 = d.d(n, 2), v1 = d.d(n, 3), u2 = d.d(n, 4), v2 = d.d(n, 5),
                    w = d.out(d.d(n)), x = d.d(n), y = d.d(n, 6), z = d.d(n, 7);
            return () -> Linear.gemver(n, ALPHA, BETA,
                    a.a(), u1.a(), v1.a(), u2.a(), v2.a(), w.a(), x.a(), y.a(), z.a());
        });
        add("gesummv", at(67), at(2051), at(8000), 0, (d, s) -> {
            int n = s[0];
            Ref<double[]> a = d.d(n * n, 1), b = d.d(n * n, 2), t = d.d(n), x = d.d(n, 3), y = d.out(d.d(n));
            return () -> Linear.gesummv(n, ALPHA, BETA, a.a(), b.a(), t.a(), x.a(), y.a());
        });
        add("symm", at(35, 37), at(391, 450), at(1400, 1600), 0, (d, s) -> {
            int m = s[0], n = s[1];
            Ref<double[]> c = d.d(m * n, 1), a = d.d(m * m, 2), b = d.d(m * n, 3);
            return () -> Linear.symm(m, n, ALPHA, BETA, c.a(), a.a(), b.a());
        });
        add("syr2k", at(35, 37), at(391, 450), at(1400, 1600), 0, (d, s) -> {
            int m = s[0], n = s[1];
            Ref<double[]> c = d.d(n * n, 1), a = d.d(n * m, 2), b = d.d(n * m, 3);
            return () -> Linear.syr2k(m, n, ALPHA, BETA, c.a(), a.a(), b.a());
        });
        add("syrk", at(35, 37), at(391, 523), at(1400, 1600), 0, (d, s) -> {
            int m = s[0], n = s[1];
            Ref<double[]> c = d.d(n * n, 1), a = d.d(n * m, 2);
            return () -> Linear.syrk(m, n, ALPHA, BETA, c.a(), a.a());
        });
        add("trmm", at(35, 37), at(391, 523), at(1400, 1600), 0, (d, s) -> {
            int m = s[0], n = s[1];
            Ref<double[]> a = d.d(m * m, 1), b = d.out(d.d(m * n, 2));
            return () -> Linear.trmm(m, n, ALPHA, a.a(), b.a());
        });
        add("2mm", at(33, 34, 35, 37), at(391, 300, 450, 523), at(1600, 1800, 2200, 2400), 0, (d, s) -> {
            int ni = s[0], nj = s[1], nk = s[2], nl = s[3];
            Ref<double[]> t = d.d(ni * nj), a = d.d(ni * nk, 1), b = d.d(nk * nj, 2), c = d.d(nj * nl, 3),
                    e = d.out(d.d(ni * nl, 4));
            return () -> Linear.mm2(ni, nj, nk, nl, ALPHA, BETA, t.a(), a.a(), b.a(), c.a(), e.a());
        });
        add("3mm", at(33, 34, 35, 36, 37), at(391, 300, 270, 450, 333), at(1600, 1800, 2000, 2200, 2400), 0, (d, s) -> {
            int ni = s[0], nj = s[1], nk = s[2], nl = s[3], nm = s[4];
            Ref<double[]> e = d.d(ni * nj), a = d.d(ni * nk, 1), b = d.d(nk * nj, 2), f = d.d(nj * nl),
                    c = d.d(nj * nm, 3), h = d.d(nm * nl, 4), g = d.out(d.d(ni * nl));
            return () -> Linear.mm3(ni, nj, nk, nl, nm, e.a(), a.a(), b.a(), f.a(), c.a(), h.a(), g.a());
        });
        add("atax", at(61, 67), at(1801, 2203), at(7200, 8800), 0, (d, s) -> {
            int m = s[0], n = s[1];
            Ref<double[]> a = d.d(m * n, 1), x = d.d(n, 2), y = d.out(d.d(n)), t = d.d(m);
            return () -> Linear.atax(m, n, a.a(), x.a(), y.a(), t.a());
        });
        add("bicg", at(61, 67), at(1801, 2203), at(7200, 8800), 0, (d, s) -> {
            int m = s[0], n = s[1];
            Ref<double[]> a = d.d(n * m, 1), t = d.out(d.d(m)), q = d.d(n), p = d.d(m, 2), r = d.d(n, 3);
            return () -> Linear.bicg(m, n, a.a(), t.a(), q.a(), p.a(), r.a());
        });
        add("doitgen", at(5, 7, 35), at(43, 37, 250), at(150, 140, 250), 0, (d, s) -> {
            int nr = s[0], nq = s[1], np = s[2];
            Ref<double[]> a = d.d(nr * nq * np, 1), c = d.d(np * np, 2), sum = d.d(np);
            return () -> Linear.doitgen(nr, nq, np, a.a(), c.a(), sum.a());
        });
        add("mvt", at(67), at(2051), at(8000), 0, (d, s) -> {
            int n = s[0];
            Ref<double[]> x1 = d.d(n, 1), x2 = d.out(d.d(n, 2)), y1 = d.d(n, 3), y2 = d.d(n, 4), a = d.d(n * n, 5);
            return () -> Linear.mvt(n, x1.a(), x2.a(), y1.a(), y2.a(), a.a());
        });
        add("cholesky", at(37), at(301), at(2000), 0, (d, s) -> {
            int n = s[0];
            Ref<double[]> a = d.spd(n);
            return () -> Linear.cholesky(n, a.a());
        });
        add("durbin", at(37), at(523), at(4000), 0, (d, s) -> {
            int n = s[0];
            Ref<double[]> r = d.d(n, i -> 0.5 / (i + 2)), y = d.out(d.d(n));
            return () -> Linear.durbin(n, r.a(), y.a());
        });
        add("gramschmidt", at(37, 33), at(391, 301), at(2600, 2000), 0, (d, s) -> {
            int m = s[0], n = s[1];
            Ref<double[]> a = d.d(m * n, i -> unit(i, 1) - 0.5), r = d.out(d.d(n * n)), q = d.d(m * n);
            return () -> Linear.gramschmidt(m, n, a.a(), r.a(), q.a());
        });
        add("lu", at(37), at(301), at(2000), 0, (d, s) -> {
            int n = s[0];
            Ref<double[]> a = d.spd(n);
            return () -> Linear.lu(n, a.a());
        });
        add("ludcmp", at(37), at(301), at(2000), 0, (d, s) -> {
            int n = s[0];
            Ref<double[]> a = d.spd(n), b = d.d(n, 2), x = d.out(d.d(n)), y = d.d(n);
            return () -> Linear.ludcmp(n, a.a(), b.a(), x.a(), y.a());
        });
        add("trisolv", at(37), at(523), at(4000), 0, (d, s) -> {
            int n = s[0];
            Ref<double[]> l = d.spd(n), x = d.out(d.d(n)), b = d.d(n, 2);
            return () -> Linear.trisolv(n, l.a(), x.a(), b.a());
        });
        add("deriche", at(67, 45), at(1283, 1080), at(7680, 4320), 0, (d, s) -> {
            int w = s[0], h = s[1];
            Ref<float[]> in = d.f(w * h, 1), out = d.out(d.f(w * h)), y1 = d.f(w * h), y2 = d.f(w * h);
            return () -> Sweeps.deriche(w, h, 0.25f, in.a(), out.a(), y1.a(), y2.a());
        });
        add("floyd-warshall", at(35), at(301), at(2000), 0, (d, s) -> {
            int n = s[0];
            Ref<int[]> p = d.i(n * n, k -> k / n == k % n ? 0 : 1 + hash(k, 1) % 999);
            return () -> Sweeps.floyd(n, p.a());
        });
        add("nussinov", at(35), at(67), at(128), 0, (d, s) -> {
            int n = s[0];
            Ref<int[]> seq = d.i(n, i -> hash(i, 1) % 4), t = d.out(d.i(n * n));
            return () -> Sweeps.nussinov(n, seq.a(), t.a());
        });
        add("adi", at(2, 37), at(3, 523), at(10, 2000), 0, (d, s) -> {
            int t = s[0], n = s[1];
            Ref<double[]> u = d.d(n * n, 1), v = d.d(n * n), p = d.d(n * n), q = d.d(n * n);
            return () -> Sweeps.adi(t, n, u.a(), v.a(), p.a(), q.a());
        });
        add("fdtd-2d", at(3, 35, 37), at(10, 523, 650), at(100, 2000, 2600), 0, (d, s) -> {
            int t = s[0], nx = s[1], ny = s[2];
            Ref<double[]> ex = d.d(nx * ny, 1), ey = d.d(nx * ny, 2), hz = d.out(d.d(nx * ny, 3)),
                    source = d.d(t, i -> i);
            return () -> Sweeps.fdtd(t, nx, ny, ex.a(), ey.a(), hz.a(), source.a());
        });
        add("heat-3d", at(2, 13), at(10, 83), at(100, 200), 0, (d, s) -> {
            int t = s[0], n = s[1];
            Ref<double[]> a = d.d(n * n * n, 1), b = d.d(n * n * n, 1);
            return () -> Sweeps.heat(t, n, a.a(), b.a());
        });
        add("jacobi-1d", at(3, 1031), at(100, 4000), at(1000, 4000), 0, (d, s) -> {
            int t = s[0], n = s[1];
            Ref<double[]> a = d.d(n, 1), b = d.d(n, 2);
            return () -> Sweeps.jacobi1(t, n, a.a(), b.a());
        });
        add("jacobi-2d", at(3, 37), at(10, 701), at(100, 2800), 0, (d, s) -> {
            int t = s[0], n = s[1];
            Ref<double[]> a = d.d(n * n, 1), b = d.d(n * n, 2);
            return () -> Sweeps.jacobi2(t, n, a.a(), b.a());
        });
        add("seidel-2d", at(2, 37), at(2, 301), at(2, 2000), 0, (d, s) -> {
            int t = s[0], n = s[1];
            Ref<double[]> a = d.d(n * n, 1);
            return () -> Sweeps.seidel(t, n, a.a());
        });

        add("hotspot", at(4, 37), at(10, 1031), at(100, 4096), 0, (d, s) -> {
            int t = s[0], n = s[1];
            Ref<float[]> a = d.f(n * n, i -> 320 + 10 * unit(i, 1)), b = d.f(n * n), p = d.f(n * n, 2);
            return () -> Apps.hotspot(t, n, a.a(), b.a(), p.a());
        });
        add("srad", at(2, 37, 16), at(4, 1031, 128), at(20, 4096, 128), 0, (d, s) -> {
            int t = s[0], n = s[1], roi = s[2];
            Ref<float[]> img = d.f(n * n, i -> 1 + unit(i, 1)), c = d.f(n * n), dn = d.f(n * n), ds = d.f(n * n),
                    dw = d.f(n * n), de = d.f(n * n);
            return () -> Apps.srad(t, n, roi, img.a(), c.a(), dn.a(), ds.a(), dw.a(), de.a());
        });
        add("pathfinder", at(5, 1031), at(21, 200_003), at(101, 1_000_000), 0, (d, s) -> {
            int rows = s[0], cols = s[1];
            Ref<int[]> wall = d.i(rows * cols, i -> hash(i, 1) % 10), a = d.out(d.i(cols)), b = d.i(cols);
            return () -> Apps.pathfinder(rows, cols, wall.a(), a.a(), b.a());
        });
        add("needleman-wunsch", at(37), at(523), at(4096), 0, (d, s) -> {
            int n = s[0];
            Ref<int[]> a = d.i(n, i -> hash(i, 1) % 4), b = d.i(n, i -> hash(i, 2) % 4),
                    score = d.out(d.i((n + 1) * (n + 1)));
            return () -> Apps.needleman(n, 4, a.a(), b.a(), score.a());
        });
        add("bfs", at(1031), at(200_003), at(4_000_000), 0, (d, s) -> {
            int n = s[0];
            int[] first = starts(n, v -> 2 + hash(v, 1) % 9);
            Ref<int[]> start = d.add(first), to = d.i(first[n], e -> hash(e, 2) % n), level = d.out(d.i(n));
            return () -> Apps.bfs(n, start.a(), to.a(), level.a());
        });
        add("pagerank", at(3, 1031), at(4, 200_003), at(10, 2_000_000), 0, (d, s) -> {
            int t = s[0], n = s[1];
            // In-degrees have a Pareto tail of exponent 4/3: a mean of about 15, and hubs of up to n / 10.
            int[] first = starts(n, v -> (int) Math.min(n / 10, 4 / Math.sqrt(unit(v, 1) * Math.sqrt(unit(v, 1)))));
            int[] links = new int[first[n]], degree = new int[n];
            Arrays.setAll(links, e -> hash(e, 2) % n);
            for (int v : links) degree[v]++;
            Ref<int[]> start = d.add(first), from = d.add(links), out = d.add(degree);
            Ref<double[]> rank = d.out(d.d(n)), share = d.d(n);
            return () -> Apps.pagerank(t, n, start.a(), from.a(), out.a(), rank.a(), share.a());
        });
        add("lbm-d2q9", at(2, 19), at(4, 523), at(20, 2048), 0, (d, s) -> {
            int t = s[0], n = s[1];
            Ref<float[]> f = d.f(9 * n * n, i -> Apps.WEIGHT[i / (n * n)] * (1 + 0.1 * unit(i, 1))), g = d.f(9 * n * n);
            return () -> Apps.lbm(t, n, 1.2f, f.a(), g.a());
        });
        add("md-cells", at(3), at(11), at(24), 0, (d, s) -> {
            int side = s[0], cells = side * side * side;
            int[] first = starts(cells, c -> 8 + hash(c, 1) % 17);
            int n = first[cells];
            int[] cell = new int[n];
            for (int c = 0; c < cells; c++) Arrays.fill(cell, first[c], first[c + 1], c);
            Ref<int[]> start = d.add(first);
            Ref<double[]> x = d.d(n, i -> cell[i] % side + unit(i, 2)),
                    y = d.d(n, i -> cell[i] / side % side + unit(i, 3)),
                    z = d.d(n, i -> cell[i] / (side * side) + unit(i, 4)), fx = d.out(d.d(n)), fy = d.d(n), fz = d.d(n);
            return () -> Apps.md(side, start.a(), x.a(), y.a(), z.a(), fx.a(), fy.a(), fz.a());
        });
        add("layernorm", at(37, 131), at(1031, 4096), at(32768, 4096), 0, (d, s) -> {
            int rows = s[0], n = s[1];
            Ref<float[]> x = d.f(rows * n, 1), gain = d.f(n, 2), bias = d.f(n, 3), y = d.out(d.f(rows * n));
            return () -> Apps.layernorm(rows, n, x.a(), gain.a(), bias.a(), y.a());
        });
        add("mri-q", at(35, 131), at(131, 16_411), at(2048, 262_144), 1e-5, (d, s) -> {
            int k = s[0], n = s[1];
            Ref<float[]> kx = d.f(k, 1), ky = d.f(k, 2), kz = d.f(k, 3), re = d.f(k, 4), im = d.f(k, 5), mag = d.f(k),
                    x = d.f(n, 6), y = d.f(n, 7), z = d.f(n, 8), qr = d.out(d.f(n)), qi = d.f(n);
            return () -> Apps.mriq(k, n, kx.a(), ky.a(), kz.a(), re.a(), im.a(), mag.a(),
                    x.a(), y.a(), z.a(), qr.a(), qi.a());
        });
    }
}
