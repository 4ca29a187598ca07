// Written by scripts/math_constants.py.
package dev.cortado.internal.math;

/** Constants, each followed by what its rounding left out, and Chebyshev fits of the tails of series. */
final class Approximations {
    static final double LN_2 = 0x1.62e42fefa39efp-1;
    static final double LN_2_LOW = 0x1.abc9e3b39803fp-56;
    static final double LOG2_E = 0x1.71547652b82fep0;
    static final double LOG10_E = 0x1.bcb7b1526e50ep-2;
    static final double LOG10_E_LOW = 0x1.95355baaafad3p-57;
    static final double THIRD = 0x1.5555555555555p-2;
    static final double THIRD_LOW = 0x1.5555555555555p-56;
    static final double HALF_PI = 0x1.921fb54442d18p0;
    static final double HALF_PI_LOW = 0x1.1a62633145c07p-54;
    static final double HALF_PI_LOWEST = -0x1.f1976b7ed8fbcp-110;
    static final double TWO_OVER_PI = 0x1.45f306dc9c883p-1;

    // The binary digits of 2/pi, 64 at a time.
    static final long DIGITS_1 = 0xA2F9836E4E441529L;
    static final long DIGITS_2 = 0xFC2757D1F534DDC0L;
    static final long DIGITS_3 = 0xDB6295993C439041L;
    static final long DIGITS_4 = 0xFE5163ABDEBBC561L;
    static final long DIGITS_5 = 0xB7246E3A424DD2E0L;
    static final long DIGITS_6 = 0x06492EEA09D1921CL;
    static final long DIGITS_7 = 0xFE1DEB1CB129A73EL;
    static final long DIGITS_8 = 0xE88235F52EBB4484L;
    static final long DIGITS_9 = 0xE99C7026B45F7E41L;
    static final long DIGITS_10 = 0x3991D639835339F4L;
    static final long DIGITS_11 = 0x9C845F8BBDF9283BL;
    static final long DIGITS_12 = 0x1FF897FFDE05980FL;
    static final long DIGITS_13 = 0xEF2F118B5A0A6D1FL;
    static final long DIGITS_14 = 0x6D367ECF27CB09B7L;
    static final long DIGITS_15 = 0x4F463F669E5FEA2DL;
    static final long DIGITS_16 = 0x7527BAC7EBE5F17BL;
    static final long DIGITS_17 = 0x3D0739F78A5292EAL;
    static final long DIGITS_18 = 0x6BFB5FB11F8D5D08L;
    static final long DIGITS_19 = 0x56033046FC7B6BABL;

    private Approximations() {}

    /** (e^t - 1 - t - t^2/2) / t^3 for |t| up to ln(2)/2, within 2^-63 before rounding. */
    static double expTail(double t) {
        double sum = 0x1.61b2cab08b333p-33;
        sum = Math.fma(sum, t, 0x1.1f7315649f2efp-29);
        sum = Math.fma(sum, t, 0x1.ae643440b6546p-26);
        sum = Math.fma(sum, t, 0x1.27e4db5bb725ap-22);
        sum = Math.fma(sum, t, 0x1.71de3a5906976p-19);
        sum = Math.fma(sum, t, 0x1.a01a01a6db488p-16);
        sum = Math.fma(sum, t, 0x1.a01a01a019b27p-13);
        sum = Math.fma(sum, t, 0x1.6c16c16c162cfp-10);
        sum = Math.fma(sum, t, 0x1.1111111111111p-7);
        sum = Math.fma(sum, t, 0x1.5555555555556p-5);
        return Math.fma(sum, t, 0x1.5555555555555p-3);
    }

    /** (e^t - 1 - t) / t^2 for |t| up to ln(2)/2, within 2^-59 before rounding. */
    static double shortExpTail(double t) {
        double sum = 0x1.1f7315649fa89p-29;
        sum = Math.fma(sum, t, 0x1.af4e092e17086p-26);
        sum = Math.fma(sum, t, 0x1.27e4db5bb7256p-22);
        sum = Math.fma(sum, t, 0x1.71de02225a2f3p-19);
        sum = Math.fma(sum, t, 0x1.a01a01a6db488p-16);
        sum = Math.fma(sum, t, 0x1.a01a01abeccc3p-13);
        sum = Math.fma(sum, t, 0x1.6c16c16c162cfp-10);
        sum = Math.fma(sum, t, 0x1.11111111100d3p-7);
        sum = Math.fma(sum, t, 0x1.5555555555556p-5);
        sum = Math.fma(sum, t, 0x1.5555555555557p-3);
        return Math.fma(sum, t, 0x1.0000000000000p-1);
    }

    /** (atanh x - x) / x^3, where t = x^2 and |x| is up to 0.172, within 2^-52 before rounding. */
    static double shortAtanhTail(double t) {
        double sum = 0x1.2b5b5fb2ee6d0p-4;
        sum = Math.fma(sum, t, 0x1.39fe208c32ec5p-4);
        sum = Math.fma(sum, t, 0x1.7462b697053b7p-4);
        sum = Math.fma(sum, t, 0x1.c71c62debf86ap-4);
        sum = Math.fma(sum, t, 0x1.2492492df6947p-3);
        sum = Math.fma(sum, t, 0x1.99999999952b2p-3);
        return Math.fma(sum, t, 0x1.5555555555558p-2);
    }

    /** (atanh x - x - x^3/3) / x^5, where t = x^2 and |x| is up to 0.172, within 2^-59 before rounding. */
    static double atanhTail(double t) {
        double sum = 0x1.e032e4d84a418p-5;
        sum = Math.fma(sum, t, 0x1.df7c5bc7c694ep-5);
        sum = Math.fma(sum, t, 0x1.1118c9ee5b8e9p-4);
        sum = Math.fma(sum, t, 0x1.3b1395c88121ep-4);
        sum = Math.fma(sum, t, 0x1.745d177aad02ap-4);
        sum = Math.fma(sum, t, 0x1.c71c71c6ea871p-4);
        sum = Math.fma(sum, t, 0x1.2492492492522p-3);
        return Math.fma(sum, t, 0x1.999999999999ap-3);
    }

    /** (sin x - x + x^3/6) / x^5, where t = x^2 and |x| is up to pi/4, within 2^-63 before rounding. */
    static double sinTail(double t) {
        double sum = -0x1.ab93cc7ac5a70p-41;
        sum = Math.fma(sum, t, 0x1.61225af9d753ep-33);
        sum = Math.fma(sum, t, -0x1.ae645533e4fc2p-26);
        sum = Math.fma(sum, t, 0x1.71de3a550c9e6p-19);
        sum = Math.fma(sum, t, -0x1.a01a01a019ed6p-13);
        return Math.fma(sum, t, 0x1.1111111111111p-7);
    }

    /** (cos x - 1 + x^2/2) / x^4, where t = x^2 and |x| is up to pi/4, within 2^-59 before rounding. */
    static double cosTail(double t) {
        double sum = -0x1.907d724680cfdp-37;
        sum = Math.fma(sum, t, 0x1.1eeb68a508535p-29);
        sum = Math.fma(sum, t, -0x1.27e4fa179895fp-22);
        sum = Math.fma(sum, t, 0x1.a01a019f4e7d9p-16);
        sum = Math.fma(sum, t, -0x1.6c16c16c16966p-10);
        return Math.fma(sum, t, 0x1.5555555555555p-5);
    }

    /** (atan x - x) / x^3, where t = x^2 and |x| is up to tan(pi/8), within 2^-59 before rounding. */
    static double atanTail(double t) {
        double sum = 0x1.0aca40aee641ap-6;
        sum = Math.fma(sum, t, -0x1.1b2f96cc7c0cap-5);
        sum = Math.fma(sum, t, 0x1.74dc387c1941ap-5);
        sum = Math.fma(sum, t, -0x1.ac7a3950dfb1bp-5);
        sum = Math.fma(sum, t, 0x1.e19a0779858d8p-5);
        sum = Math.fma(sum, t, -0x1.110e878213479p-4);
        sum = Math.fma(sum, t, 0x1.3b1392d24f334p-4);
        sum = Math.fma(sum, t, -0x1.745d165db0b8dp-4);
        sum = Math.fma(sum, t, 0x1.c71c71c3035c8p-4);
        sum = Math.fma(sum, t, -0x1.249249248d7d1p-3);
        sum = Math.fma(sum, t, 0x1.9999999999953p-3);
        return Math.fma(sum, t, -0x1.5555555555555p-2);
    }

    /** The cube root of t from 1 to 8, within 2^-10 before rounding. */
    static double roughCbrt(double t) {
        double sum = -0x1.8cc29a6d3cc2ep-17;
        sum = Math.fma(sum, t, 0x1.925b6d42a8244p-12);
        sum = Math.fma(sum, t, -0x1.51d06d4cc86f0p-8);
        sum = Math.fma(sum, t, 0x1.32fa5ee3aab20p-5);
        sum = Math.fma(sum, t, -0x1.534c4b92a0532p-3);
        sum = Math.fma(sum, t, 0x1.1ee746662871fp-1);
        return Math.fma(sum, t, 0x1.258e4d1fec465p-1);
    }
}
