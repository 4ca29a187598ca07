package dev.cortado.internal.models;

import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.LongBinaryOperator;

/** Every term goes to the base, as it does where threads do not contend. */
final class LongAccumulatorModel {
    private LongAccumulatorModel() {}

    public static void accumulate(LongAccumulator total, long term) {
        base(total, function(total).applyAsLong(base(total), term));
    }

    public static long getThenReset(LongAccumulator total) {
        long value = total.get();
        total.reset();
        return value;
    }

    private static native long base(LongAccumulator total);

    private static native void base(LongAccumulator total, long value);

    private static native LongBinaryOperator function(LongAccumulator total);
}
