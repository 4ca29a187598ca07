package dev.cortado.internal.models;

import java.util.concurrent.atomic.DoubleAccumulator;
import java.util.function.DoubleBinaryOperator;

/** Every term goes to the base, as it does where threads do not contend. */
final class DoubleAccumulatorModel {
    private DoubleAccumulatorModel() {}

    public static void accumulate(DoubleAccumulator total, double term) {
        double updated = function(total).applyAsDouble(Double.longBitsToDouble(base(total)), term);
        base(total, Double.doubleToRawLongBits(updated));
    }

    public static double getThenReset(DoubleAccumulator total) {
        double value = total.get();
        total.reset();
        return value;
    }

    private static native long base(DoubleAccumulator total);

    private static native void base(DoubleAccumulator total, long value);

    private static native DoubleBinaryOperator function(DoubleAccumulator total);
}
