package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuRunnable;
import dev.cortado.ops.Blas;
import dev.cortado.ops.Dnn;
import dev.cortado.ops.Dnn.Images;
import dev.cortado.ops.Dnn.Window;
import dev.cortado.ops.Fft;
import dev.cortado.ops.Sparse;
import java.util.Arrays;
import java.util.Map;

/** One large call of each library and a wait, on resident arrays, against the same call from CUDA C. */
final class LibraryBenchmarks {
    private static final int FFT_LENGTH = 4096;
    private static final int ENTRIES_PER_ROW = 16;

    private final Bench bench;

    private LibraryBenchmarks(Bench bench) {
        this.bench = bench;
    }

    static void run(Bench bench) {
        LibraryBenchmarks benchmarks = new LibraryBenchmarks(bench);
        int floats = bench.arrayBytes() / Float.BYTES;
        int side = (int) Math.sqrt(floats / 16.0);
        int length = Math.min(FFT_LENGTH, floats / 4);
        int batch = floats / 2 / length;
        int rows = floats / ENTRIES_PER_ROW;
        Map<String, Double> cuda = bench.references().run("libraries", side, length, batch, rows, ENTRIES_PER_ROW);
        benchmarks.sgemm(side, Bench.figure(cuda, "sgemm"));
        benchmarks.fft(length, batch, Bench.figure(cuda, "fft"));
        benchmarks.spmv(rows, Bench.figure(cuda, "spmv"));
    }

    /** Apart from the others, since cuDNN does not come with the CUDA toolkit. */
    static void convolution(Bench bench) {
        boolean isSmall = bench.arrayBytes() < 1 << 20;
        new LibraryBenchmarks(bench).convolve(isSmall ? new Images(2, 4, 6, 6) : new Images(64, 128, 56, 56));
    }

    private void sgemm(int n, double reference) {
        try (GpuArray<float[]> a = random(n * n);
                GpuArray<float[]> b = random(n * n);
                GpuArray<float[]> c = GpuArray.allocate(float[].class, n * n)) {
            double seconds = time(() -> Blas.sgemm(n, n, n, 1, a.array(), b.array(), 0, c.array()));
            float[] firstRow = new float[n];
            Blas.sgemv(true, n, n, 1, randomFloats(n * n), randomFloats(n), 0, firstRow);
            checkStart(firstRow, c, "the product");
            bench.rate("sgemm, " + n + " square", 2.0 * n * n * n, seconds, "cuBLAS from C", reference);
        }
    }

    private void fft(int n, int batch, double reference) {
        try (GpuArray<float[]> in = random(2 * n * batch);
                GpuArray<float[]> out = GpuArray.allocate(float[].class, 2 * n * batch)) {
            double seconds = time(() -> Fft.forward(in.array(), out.array(), n, batch));
            float[] first = randomFloats(2 * n);
            Fft.forward(first, first, n, 1);
            checkStart(first, out, "the spectrum");
            bench.bandwidth("FFT, " + batch + " of " + n, 16L * n * batch, seconds, "cuFFT from C", reference);
        }
    }

    private void spmv(int n, double reference) {
        try (GpuArray<int[]> starts = bench.gpu().submit(() -> rowStarts(n)).toGpuArray();
                GpuArray<int[]> columns = bench.gpu().submit(() -> columns(n, n)).toGpuArray();
                GpuArray<float[]> values = random(n * ENTRIES_PER_ROW);
                GpuArray<float[]> x = random(n);
                GpuArray<float[]> y = GpuArray.allocate(float[].class, n)) {
            double seconds = time(() ->
                    Sparse.spmv(n, n, 1, starts.array(), columns.array(), values.array(), x.array(), 0, y.array()));
            float[] first = new float[8];
            float[] firstValues = randomFloats(8 * ENTRIES_PER_ROW);
            Sparse.spmv(8, n, 1, rowStarts(8), columns(8, n), firstValues, randomFloats(n), 0, first);
            checkStart(first, y, "the sparse product");
            long bytes = (8L * ENTRIES_PER_ROW + 12) * n;
            bench.bandwidth("SpMV, " + n + " rows of " + ENTRIES_PER_ROW, bytes, seconds, "cuSPARSE from C", reference);
        }
    }

    private void convolve(Images shape) {
        int filters = 2 * shape.channels();
        int taps = 9 * shape.channels();
        Map<String, Double> cuda =
                bench.references().run("cudnn", shape.batch(), shape.channels(), shape.height(), filters);
        Window window = new Window(3, 3, 1, 1);
        try (GpuArray<float[]> in = random(shape.length());
                GpuArray<float[]> weights = random(filters * taps);
                GpuArray<float[]> out = GpuArray.allocate(float[].class, shape.after(window, filters).length())) {
            double seconds = time(() -> Dnn.conv2d(shape, window, filters, in.array(), weights.array(), out.array()));
            Images one = new Images(1, shape.channels(), shape.height(), shape.width());
            float[] firstPlane = new float[shape.height() * shape.width()];
            Dnn.conv2d(one, window, 1, randomFloats(one.length()), randomFloats(taps), firstPlane);
            checkStart(firstPlane, out, "the convolution");
            bench.rate("3 by 3 convolution, " + shape.channels() + " to " + filters + " channels",
                    2.0 * taps * out.length(), seconds, "cuDNN from C", Bench.figure(cuda, "convolution"));
        }
    }

    private double time(GpuRunnable call) {
        return Bench.medianSeconds(() -> bench.gpu().launch(call).get());
    }

    private static void checkStart(float[] expected, GpuArray<float[]> actual, String what) {
        float[] difference = Arrays.copyOf(actual.toHost().get(), expected.length);
        Blas.saxpy(expected.length, -1, expected, difference);
        Bench.check(Blas.snrm2(expected.length, difference) < 1e-4 * Blas.snrm2(expected.length, expected), what);
    }

    private GpuArray<float[]> random(int count) {
        return bench.gpu().submit(() -> randomFloats(count)).toGpuArray();
    }

    /** The same values as {@code random_floats} in bench.cuh. */
    private static float[] randomFloats(int count) {
        float[] values = new float[count];
        for (int i = 0; i < count; i++) {
            int mixed = (i + 1) * 0x9e3779b1;
            values[i] = (mixed ^ mixed >>> 15) * 0x85ebca6b * 0x1p-31f;
        }
        return values;
    }

    private static int[] rowStarts(int rows) {
        int[] starts = new int[rows + 1];
        for (int row = 0; row < starts.length; row++) {
            starts[row] = row * ENTRIES_PER_ROW;
        }
        return starts;
    }

    /** A band: every third column from the diagonal on. */
    private static int[] columns(int rows, int width) {
        int[] columns = new int[rows * ENTRIES_PER_ROW];
        for (int entry = 0; entry < columns.length; entry++) {
            columns[entry] = (entry / ENTRIES_PER_ROW + 3 * (entry % ENTRIES_PER_ROW)) % width;
        }
        return columns;
    }
}
