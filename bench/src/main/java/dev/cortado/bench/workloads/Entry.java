package dev.cortado.bench.workloads;

import java.util.List;
import java.util.function.IntFunction;

/**
 * A row of the table of workloads.
 *
 * @param name what selects it on the command line, and names it to the references
 * @param size a length or a side that fills a large card
 * @param shape the size in words, with {@code %d} for it
 * @param library what the library column measures, or nothing
 * @param inMean whether it is one of the fourteen that the geometric mean covers, and not a variation on one
 */
public record Entry(
        String name, int size, String shape, String library, boolean inMean, IntFunction<Workload<?>> factory) {
    private static final String SQUARE = "%d²";
    private static final String LENGTH = "%,d";

    public static final List<Entry> ALL = List.of(
            new Entry("saxpy", 1 << 27, LENGTH, "cuBLAS", true, Saxpy::new),
            new Entry("dot", 1 << 27, "%,d, reassociated", "cuBLAS", true, DotProduct::new),
            new Entry("matvec", 16384, SQUARE, "cuBLAS", true, MatrixVector::new),
            new Entry("matmul", 4096, SQUARE, "cuBLAS", true, Matmul::new),
            new Entry("transpose", 16384, SQUARE, "cuBLAS", true, Transpose::new),
            new Entry("convolution", 8192, "%d², 5 × 5", "", true, Convolution::new),
            new Entry("jacobi", 4096, "%d², 50 steps", "", true, Jacobi::new),
            new Entry("nbody", 1 << 17, "%,d bodies", "", true, NBody::new),
            new Entry("black-scholes", 1 << 24, "%,d doubles", "", true, BlackScholes::new),
            new Entry("mandelbrot", 4096, "%d², 256 steps", "", true, Mandelbrot::new),
            new Entry("kmeans", 1 << 21, "%,d × 16, 64 centres", "", true, KMeans::new),
            new Entry("csr", 1 << 21, "%,d rows of 32", "cuSPARSE", true, SparseMatrixVector::new),
            new Entry("softmax", 16384, SQUARE, "CUB, a block a row", true, Softmax::new),
            new Entry("pipeline", 8192, SQUARE, "", true, Pipeline::new),
            new Entry("matmul-4099", 4099, SQUARE, "cuBLAS", false, Matmul::new),
            new Entry("matmul-ikj", 4096, SQUARE, "cuBLAS", false, MatmulByRows::new),
            new Entry("chain", 1 << 27, LENGTH, "", false, Chain::new));
}
