package dev.cortado.libraries;

import net.jafama.FastMath;
import org.apache.commons.numbers.complex.Complex;
import org.apache.commons.numbers.core.DD;
import org.apache.commons.numbers.core.Norm;
import org.apache.commons.numbers.core.Sum;
import org.apache.commons.numbers.fraction.Fraction;
import org.apache.commons.numbers.gamma.Digamma;
import org.apache.commons.numbers.gamma.Erf;
import org.apache.commons.numbers.gamma.InverseErf;
import org.apache.commons.numbers.gamma.LogGamma;
import org.apache.commons.numbers.gamma.RegularizedGamma;
import org.apache.commons.rng.core.source32.PcgXshRr32;
import org.apache.commons.rng.core.source64.XoRoShiRo128PlusPlus;
import org.junit.jupiter.api.Test;
import org.la4j.Matrix;
import org.la4j.Vector;
import org.la4j.matrix.dense.Basic1DMatrix;
import org.la4j.matrix.dense.Basic2DMatrix;
import org.la4j.vector.dense.BasicVector;

/** Commons Numbers, Commons RNG, Jafama and la4j. */
class NumericTest extends LibraryTest {
    @Test
    void errorFunction() {
        closeForEach(ROUNDING, (x, y) -> Erf.value(4 * x - 2));
    }

    @Test
    void inverseErrorFunction() {
        closeForEach(ROUNDING, (x, y) -> InverseErf.value(2 * x - 1));
    }

    @Test
    void logGamma() {
        closeForEach(ROUNDING, (x, y) -> LogGamma.value(3 + 20 * x));
    }

    @Test
    void digamma() {
        closeForEach(ROUNDING, (x, y) -> Digamma.value(2 + 20 * x));
    }

    @Test
    void regularisedGamma() {
        closeForEach(ROUNDING, (x, y) -> RegularizedGamma.P.value(1 + 5 * x, 6 * y));
    }

    @Test
    void compensatedSumOfProducts() {
        sameForEach((x, y) -> Sum.create().addProduct(x, y).addProduct(-x, 1 - y).add(0.1).getAsDouble());
    }

    @Test
    void doubleDouble() {
        sameForEach((x, y) -> DD.of(x).multiply(DD.of(y)).add(1).sqrt().lo());
    }

    @Test
    void euclideanNorm() {
        double[][] vectors = rows(COUNT, 7);
        same(() -> each(vectors.length, i -> Norm.L2.of(vectors[i])));
    }

    @Test
    void fractions() {
        sameForEach((x, y) -> Fraction.of((int) (99 * x), 1 + (int) (99 * y)).add(Fraction.of(1, 6)).getDenominator());
    }

    @Test
    void complexFunctions() {
        closeForEach(ROUNDING, (x, y) -> Complex.ofCartesian(x, y).sqrt().exp().divide(Complex.I).abs());
    }

    @Test
    void aGeneratorForEachSample() {
        long[] seeds = in.longs(COUNT);
        same(() -> each(seeds.length, i -> new XoRoShiRo128PlusPlus(seeds[i], i + 1).nextDouble()));
    }

    @Test
    void aBoundedIntegerFromAGenerator() {
        long[] seeds = in.longs(COUNT);
        same(() -> eachLong(seeds.length, i -> new PcgXshRr32(new long[] {seeds[i], i}).nextInt(1 + i)));
    }

    @Test
    void sineFromATable() {
        sameForEach((x, y) -> FastMath.sin(100 * x) + FastMath.atan2(y, x));
    }

    @Test
    void powerFromTables() {
        closeForEach(ROUNDING, (x, y) -> FastMath.pow(1 + x, 3 * y) + FastMath.cbrt(y));
    }

    @Test
    void denseMatrixProduct() {
        Matrix a = new Basic2DMatrix(rows(SIDE, SIDE)), b = new Basic2DMatrix(rows(SIDE, SIDE));
        same(() -> a.multiply(b));
    }

    @Test
    void matrixByVector() {
        Matrix a = new Basic1DMatrix(SIDE, SIDE, in.doubles(SIDE * SIDE));
        Vector v = new BasicVector(in.doubles(SIDE));
        same(() -> a.multiply(v));
    }

    @Test
    void innerProduct() {
        Vector a = new BasicVector(xs), b = new BasicVector(ys);
        same(() -> a.innerProduct(b));
    }
}
