// Written by scripts/float_math_constants.py.
package dev.cortado.internal.math;

/**
 * Constants, each followed by what its rounding left out, and minimax fits of the tails of series. Where a
 * tail is added to a fraction, that is the nearest float. The errors are relative to the whole series,
 * before rounding.
 */
final class FloatApproximations {
    static final float LN_2 = 0x1.62e430p-1f;
    static final float LN_2_LOW = -0x1.05c610p-29f;
    static final float LOG2_E = 0x1.715476p0f;
    static final float LOG10_E = 0x1.bcb7b2p-2f;
    static final float LOG10_E_LOW = -0x1.5b235ep-27f;
    static final float THIRD = 0x1.555556p-2f;
    static final float THIRD_LOW = -0x1.555556p-27f;
    static final float HALF_PI = 0x1.921fb6p0f;
    static final float HALF_PI_LOW = -0x1.777a5cp-25f;
    static final float HALF_PI_LOWEST = -0x1.ee59dap-50f;
    static final float TWO_OVER_PI = 0x1.45f306p-1f;

    private FloatApproximations() {}

    /** e^t = 1 + t + t^2/2 + t^3/6 + t^4 (1/24 + tail) for |t| up to ln(2)/2, within 2^-38.4. */
    static float expTail(float t) {
        float sum = 0x1.9dcf9cp-16f;
        sum = Math.fma(sum, t, 0x1.a137bep-13f);
        sum = Math.fma(sum, t, 0x1.6c18e8p-10f);
        sum = Math.fma(sum, t, 0x1.1110dcp-7f);
        return Math.fma(sum, t, -0x1.74c044p-29f);
    }

    /** 3 x coth x = 3 + t + t^2 tail, where t = x^2 and |x| is up to ln(2)/4, within 2^-44.7. */
    static float cothTail(float t) {
        float sum = -0x1.47339ap-11f;
        sum = Math.fma(sum, t, 0x1.a0135cp-8f);
        return Math.fma(sum, t, -0x1.111110p-4f);
    }

    /** 2 atanh(x/2) / x = 1 + t/12 + t^2 (1/80 + tail), where t = x^2 is up to 0.16, within 2^-41.6. */
    static float atanhTail(float t) {
        float sum = 0x1.98c27ep-14f;
        sum = Math.fma(sum, t, 0x1.c5ac1cp-12f);
        sum = Math.fma(sum, t, 0x1.24954ap-9f);
        return Math.fma(sum, t, -0x1.2c4c28p-29f);
    }

    /** sin(x) / x = 1 - t/6 + t^2 (1/120 + tail), where t = x^2 is up to 0.625, within 2^-46.4. */
    static float sinTail(float t) {
        float sum = -0x1.a9c60ap-26f;
        sum = Math.fma(sum, t, 0x1.71d8acp-19f);
        sum = Math.fma(sum, t, -0x1.a019fcp-13f);
        return Math.fma(sum, t, -0x1.e1deeap-32f);
    }

    /** cos x = 1 - t/2 + t^2/24 + t^3 (-1/720 + tail), where t = x^2 is up to 0.625, within 2^-41.5. */
    static float cosTail(float t) {
        float sum = -0x1.24a7a8p-22f;
        sum = Math.fma(sum, t, 0x1.a013ecp-16f);
        return Math.fma(sum, t, 0x1.1028cep-32f);
    }
}
