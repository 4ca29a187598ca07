package dev.cortado.internal.models;

import java.util.concurrent.atomic.DoubleAdder;

/** Every term goes to the base, as it does where threads do not contend. */
final class DoubleAdderModel {
    private DoubleAdderModel() {}

    public static void add(DoubleAdder total, double term) {
        double updated = Double.longBitsToDouble(base(total)) + term;
        base(total, Double.doubleToRawLongBits(updated));
    }

    public static double sumThenReset(DoubleAdder total) {
        double value = total.sum();
        total.reset();
        return value;
    }

    private static native long base(DoubleAdder total);

    private static native void base(DoubleAdder total, long value);
}
