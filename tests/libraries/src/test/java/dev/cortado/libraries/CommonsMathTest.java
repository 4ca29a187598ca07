package dev.cortado.libraries;

import org.apache.commons.math3.analysis.solvers.BrentSolver;
import org.apache.commons.math3.complex.Complex;
import org.apache.commons.math3.distribution.NormalDistribution;
import org.apache.commons.math3.exception.DimensionMismatchException;
import org.apache.commons.math3.exception.NoBracketingException;
import org.apache.commons.math3.exception.OutOfRangeException;
import org.apache.commons.math3.exception.TooManyEvaluationsException;
import org.apache.commons.math3.linear.Array2DRowRealMatrix;
import org.apache.commons.math3.linear.ArrayRealVector;
import org.apache.commons.math3.linear.BlockRealMatrix;
import org.apache.commons.math3.linear.CholeskyDecomposition;
import org.apache.commons.math3.linear.MatrixDimensionMismatchException;
import org.apache.commons.math3.special.Gamma;
import org.apache.commons.math3.stat.StatUtils;
import org.apache.commons.math3.transform.DftNormalization;
import org.apache.commons.math3.transform.FastFourierTransformer;
import org.apache.commons.math3.transform.TransformType;
import org.apache.commons.math3.util.FastMath;
import org.apache.commons.math3.util.MathArrays;
import org.junit.jupiter.api.Test;

/** Apache Commons Math 3. */
class CommonsMathTest extends LibraryTest {
    @Test
    void arrayMatrixProduct() {
        var a = new Array2DRowRealMatrix(rows(SIDE, SIDE), false);
        var b = new Array2DRowRealMatrix(rows(SIDE, SIDE), false);
        same(() -> a.multiply(b).getDataRef());
    }

    @Test
    void transpose() {
        var a = new Array2DRowRealMatrix(rows(SIDE, SIDE + 3), false);
        same(() -> a.transpose().getData());
    }

    @Test
    void blockMatrixProduct() {
        var a = new BlockRealMatrix(rows(60, SIDE));
        var b = new BlockRealMatrix(rows(SIDE, 60));
        same(() -> a.multiply(b).getData());
    }

    @Test
    void cosine() {
        var a = new ArrayRealVector(xs, false);
        var b = new ArrayRealVector(ys, false);
        same(() -> a.cosine(b));
    }

    @Test
    void convolve() {
        double[] taps = in.doubles(9);
        same(() -> MathArrays.convolve(xs, taps));
    }

    @Test
    void mean() {
        same(() -> StatUtils.mean(xs));
    }

    @Test
    void variance() {
        same(() -> StatUtils.variance(xs));
    }

    @Test
    void max() {
        same(() -> StatUtils.max(xs));
    }

    @Test
    void exp() {
        double[] x = in.edgeDoubles(COUNT);
        same(() -> each(x.length, i -> FastMath.exp(x[i])));
    }

    @Test
    void sin() {
        double[] x = in.edgeDoubles(COUNT);
        same(() -> each(x.length, i -> FastMath.sin(x[i])));
    }

    @Test
    void logGamma() {
        sameForEach((x, y) -> Gamma.logGamma(20 * x));
    }

    @Test
    void normalDistribution() {
        var normal = new NormalDistribution(0.5, 0.2);
        sameForEach((x, y) -> normal.cumulativeProbability(x));
    }

    @Test
    void complexIteration() {
        sameForEach((x, y) -> {
            Complex c = new Complex(x - 1, y);
            int k = 0;
            for (Complex z = Complex.ZERO; k < 20 && z.abs() < 2; k++) z = z.multiply(z).add(c);
            return k;
        });
    }

    @Test
    void brentSolver() {
        sameForEach((x, y) -> new BrentSolver().solve(100, t -> t * t * t + t - y, -1, 2));
    }

    @Test
    void fourierTransform() {
        double[][] z = rows(2, 64);
        sameEffect(() -> FastFourierTransformer.transformInPlace(z, DftNormalization.STANDARD, TransformType.FORWARD));
    }

    @Test
    void cholesky() {
        var a = new Array2DRowRealMatrix(positiveDefinite(), false);
        same(() -> new CholeskyDecomposition(a).getLT().getData());
    }

    @Test
    void aProbabilityOutOfRange() {
        var normal = new NormalDistribution(0.5, 0.2);
        sameFault(OutOfRangeException.class,
                () -> each(xs.length, i -> normal.inverseCumulativeProbability(2 * xs[i])));
    }

    @Test
    void matricesThatDoNotFit() {
        var a = new Array2DRowRealMatrix(rows(SIDE, 3), false);
        var b = new Array2DRowRealMatrix(rows(4, SIDE), false);
        sameFault(DimensionMismatchException.class, () -> a.multiply(b).getDataRef());
        sameFault(MatrixDimensionMismatchException.class, () -> a.add(b).getDataRef());
    }

    @Test
    void aRootThatIsNotBracketed() {
        sameFault(NoBracketingException.class,
                () -> each(ys.length, i -> new BrentSolver().solve(100, t -> t * t - 5 * ys[i], 0, 2)));
    }

    @Test
    void aSolverThatRunsOutOfEvaluations() {
        sameFault(TooManyEvaluationsException.class,
                () -> each(ys.length, i -> new BrentSolver().solve(4, t -> t * t * t + t - ys[i], -1, 2)));
    }
}
