package dev.cortado.internal.models;

/** The logarithm that {@code Random.nextGaussian} needs, which JDK 17 has only in C. */
final class StrictMathModel {
    private StrictMathModel() {}

    /** The bits are those of fdlibm, so its constants and its order of operations are fixed. */
    public static double log(double x) {
        if (!(x > 0 && x < Double.POSITIVE_INFINITY)) {
            return x == 0 ? Double.NEGATIVE_INFINITY : x > 0 ? x : Double.NaN;
        }
        boolean isSubnormal = x < Double.MIN_NORMAL;
        long bits = Double.doubleToRawLongBits(isSubnormal ? x * 0x1p54 : x);
        int leading = (int) (bits >> 32) & 0xfffff;
        int halved = leading >= 0x6a09c ? 1 : 0;
        double exponent = (int) (bits >> 52) - Double.MAX_EXPONENT - (isSubnormal ? 54 : 0) + halved;
        double excess = Double.longBitsToDouble((bits & ((1L << 52) - 1)) | (long) (0x3ff - halved) << 52) - 1;
        double logOfTwosLow = exponent * 0x1.a39ef35793c76p-33;
        return exponent * 0x1.62e42feep-1 - (shortfall(excess, leading, logOfTwosLow) - excess);
    }

    /** Returns {@code excess - log(1 + excess) - low}, in a form chosen by the leading bits of the significand. */
    private static double shortfall(double excess, int leading, double low) {
        if (leading == 0 || leading >= 0xffffe) {
            return excess * excess * (0.5 - 1.0 / 3 * excess) - low;
        }
        double ratio = excess / (2 + excess);
        double square = ratio * ratio;
        double fourth = square * square;
        double odd = 0x1.2492494229359p-2 + fourth * (0x1.7466496cb03dep-3 + fourth * 0x1.2f112df3e5244p-3);
        double even = 0x1.999999997fa04p-2 + fourth * (0x1.c71c51d8e78afp-3 + fourth * 0x1.39a09d078c69fp-3);
        double series = square * (0x1.5555555555593p-1 + fourth * odd) + fourth * even;
        if (leading >= 0x6147a && leading <= 0x6b851) {
            double halfSquare = 0.5 * excess * excess;
            return halfSquare - (ratio * (halfSquare + series) + low);
        }
        return ratio * (excess - series) - low;
    }
}
