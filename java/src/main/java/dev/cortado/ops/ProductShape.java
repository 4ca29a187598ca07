package dev.cortado.ops;

import static dev.cortado.ops.Shapes.apart;
import static dev.cortado.ops.Shapes.fits;
import static dev.cortado.ops.Shapes.overlap;
import static dev.cortado.ops.Shapes.product;
import static dev.cortado.ops.Shapes.size;
import static dev.cortado.ops.Shapes.writes;

/** How many elements the operands of a matrix product, or of a batch of them, span; and how many of C are written. */
record ProductShape(int a, int b, int c, int written) {
    static ProductShape of(int m, int n, int k) {
        return of(m, n, k, 0, 0, 0, 1);
    }

    static ProductShape of(int m, int n, int k, int strideA, int strideB, int strideC, int batch) {
        int each = product(size("m", m), size("n", n));
        int a = span(product(m, size("k", k)), size("strideA", strideA), size("batch", batch));
        int b = span(product(k, n), size("strideB", strideB), batch);
        int c = span(each, size("strideC", strideC), batch);
        if (batch > 1 && strideC < each) {
            throw new IllegalArgumentException("strideC is " + strideC + ", so matrices of " + each + " overlap");
        }
        return new ProductShape(a, b, c, each * batch);
    }

    private static int span(int each, int stride, int batch) {
        return batch == 0 ? 0 : Shapes.count((long) stride * (batch - 1) + each);
    }

    void check(int lengthOfA, int offsetA, int lengthOfB, int offsetB, int lengthOfC, int offsetC) {
        fits("a", lengthOfA, offsetA, a);
        fits("b", lengthOfB, offsetB, b);
        fits("c", lengthOfC, offsetC, c);
    }

    void checkApart(boolean isInA, int offsetA, boolean isInB, int offsetB, int offsetC) {
        apart("c", (isInA && overlap(offsetC, c, offsetA, a)) || (isInB && overlap(offsetC, c, offsetB, b)));
    }

    /** Checks a product of floats, and returns whether it has anything to do. */
    boolean isReady(int lengthOfA, int offsetA, int lengthOfB, int offsetB, float beta, float[] out, int offsetC) {
        check(lengthOfA, offsetA, lengthOfB, offsetB, out.length, offsetC);
        writes(out, written, beta == 0);
        return written > 0;
    }
}
