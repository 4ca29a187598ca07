package dev.cortado.bench.yardsticks;

import static dev.cortado.bench.yardsticks.Sizes.at;

import dev.cortado.bench.yardsticks.Data.Ref;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Each everyday loop with its sizes and inputs. everyday_peers.py makes the same numbers. */
final class EverydayCases {
    static final List<Case> ALL = new ArrayList<>();

    private static final int BIG = 1 << 26;
    private static final int TALL = BIG / 64;
    private static final int SCRAMBLE = 0x9E3779B1;

    /** Java's own order loses digits in gram's sums of a million products, and the hardware's tanh has only 11 bits. */
    private static final Map<String, Double> SENSITIVE = Map.of("gram", 2e-3, "gelu", 1e-3);

    private EverydayCases() {}

    private static void add(String name, Sizes tiny, Sizes middle, Sizes full, double tolerance, Case.Setup setup) {
        double sensitivity = SENSITIVE.getOrDefault(name, 0.0);
        ALL.add(new Case(name, Group.EVERYDAY, tiny, middle, full, tolerance, sensitivity, setup));
    }

    private static Ref<float[]> floats(Data d, int n) {
        return d.f(n, i -> ((i * SCRAMBLE) >>> 8) / 0x1p24);
    }

    private static Ref<int[]> ints(Data d, int n, int bound) {
        return d.i(n, i -> ((i * SCRAMBLE) >>> 4) % bound);
    }

    private static Ref<byte[]> bytes(Data d, int n, int mask) {
        return d.b(n, i -> ((i * SCRAMBLE) >>> 20) & mask);
    }

    static {
        add("column-means", at(131, 19), at(65_539, 64), at(TALL, 64), 0, (d, s) -> {
            int rows = s[0], cols = s[1];
            Ref<float[]> x = floats(d, rows * cols), mean = d.out(d.f(cols));
            return () -> Everyday.columnMeans(x.a(), mean.a(), rows, cols);
        });
        add("column-maxima", at(131, 19), at(65_539, 64), at(TALL, 64), 0, (d, s) -> {
            int rows = s[0], cols = s[1];
            Ref<int[]> x = ints(d, rows * cols, 1 << 20), top = d.out(d.i(cols));
            return () -> Everyday.columnMaxima(x.a(), top.a(), rows, cols);
        });
        add("standardise", at(19, 131), at(1031, 4096), at(BIG / 4096, 4096), 0, (d, s) -> {
            int rows = s[0], cols = s[1];
            Ref<float[]> x = floats(d, rows * cols), y = d.out(d.f(rows * cols));
            return () -> Everyday.standardise(x.a(), y.a(), rows, cols);
        });
        add("small-products", at(5, 16), at(8209, 16), at(BIG / 256, 16), 0, (d, s) -> {
            int count = s[0], n = s[1], length = count * n * n;
            Ref<float[]> a = floats(d, length), b = floats(d, length), c = d.out(d.f(length));
            return () -> Everyday.manySmallProducts(a.a(), b.a(), c.a(), count, n);
        });
        add("gram", at(131, 19), at(16_411, 64), at(TALL, 64), 0, (d, s) -> {
            int rows = s[0], cols = s[1];
            Ref<float[]> x = floats(d, rows * cols), g = d.out(d.f(cols * cols));
            return () -> Everyday.gram(x.a(), g.a(), rows, cols);
        });
        add("life", at(37), at(1040), at(8192), 0, (d, s) -> {
            int n = s[0];
            Ref<byte[]> now = bytes(d, n * n, 1), next = d.out(d.b(n * n));
            return () -> Everyday.life(now.a(), next.a(), n);
        });
        add("wave", at(12), at(132), at(384), 0, (d, s) -> {
            int n = s[0];
            Ref<float[]> u = floats(d, n * n * n), v = d.out(d.f(n * n * n));
            return () -> Everyday.wave(u.a(), v.a(), n);
        });
        add("grey", at(1031), at(4_000_037), at(BIG), 0, (d, s) -> {
            Ref<byte[]> rgb = bytes(d, 3 * s[0], 255), out = d.out(d.b(s[0]));
            return () -> Everyday.grey(rgb.a(), out.a());
        });
        add("channels", at(2, 5, 7), at(3, 64, 28), at(32, 64, 56), 0, (d, s) -> {
            int batch = s[0], ch = s[1], n = s[2], length = batch * ch * n * n;
            Ref<float[]> in = floats(d, length), w = floats(d, ch * ch * 9), out = d.out(d.f(length));
            return () -> Everyday.channels(in.a(), w.a(), out.a(), batch, ch, n);
        });
        add("attention", at(2, 16, 64), at(5, 384, 64), at(32, 1024, 64), 1e-5, (d, s) -> {
            int heads = s[0], n = s[1], width = s[2], length = heads * n * width;
            Ref<float[]> x = floats(d, length), k = floats(d, length), scores = d.f(heads * n * n),
                    out = d.out(d.f(length));
            return () -> Everyday.attend(x.a(), k.a(), x.a(), scores.a(), out.a(), heads, n, width);
        });
        add("embed", at(37, 67), at(16_411, 256), at(BIG / 256, 256), 0, (d, s) -> {
            int rows = s[0], width = s[1];
            Ref<float[]> table = floats(d, rows * width), out = d.out(d.f(rows * width));
            Ref<int[]> ids = ints(d, rows, rows);
            return () -> Everyday.embed(table.a(), ids.a(), out.a(), width);
        });
        add("cluster-sums", at(131, 19, 7), at(65_539, 64, 256), at(TALL, 64, 256), 0, (d, s) -> {
            int rows = s[0], width = s[1], clusters = s[2];
            // The array has room to spare, so its length does not tell the compiler how few sums are in use.
            Ref<float[]> points = floats(d, rows * width), sums = d.out(d.f(4 * clusters * width));
            Ref<int[]> label = ints(d, rows, clusters);
            return () -> Everyday.clusterSums(points.a(), label.a(), sums.a(), width);
        });
        add("window", at(523, 64), at(1_000_003, 64), at(BIG, 64), 0, (d, s) -> {
            int w = s[1];
            Ref<float[]> x = floats(d, s[0]), y = d.out(d.f(s[0]));
            return () -> Everyday.window(x.a(), y.a(), w);
        });
        add("gelu", at(1031), at(1_000_003), at(BIG), 1e-6, (d, s) -> {
            Ref<float[]> x = floats(d, s[0]), y = d.out(d.f(s[0]));
            return () -> Everyday.gelu(x.a(), y.a());
        });
        add("row-argmax", at(5, 1031), at(64, 65_539), at(64, TALL), 0, (d, s) -> {
            int rows = s[0], cols = s[1];
            Ref<float[]> x = floats(d, rows * cols);
            Ref<int[]> best = d.out(d.i(rows));
            return () -> Everyday.rowArgmax(x.a(), best.a(), cols);
        });
        add("double-product", at(35), at(450), at(2048), 0, (d, s) -> {
            int n = s[0];
            Ref<double[]> a = d.d(n * n, i -> i % 97 / 97.0), b = d.d(n * n, i -> i % 97 / 97.0), c = d.out(d.d(n * n));
            return () -> Everyday.doubleProduct(a.a(), b.a(), c.a(), n);
        });
    }
}
