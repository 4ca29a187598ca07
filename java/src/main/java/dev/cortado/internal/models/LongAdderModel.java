package dev.cortado.internal.models;

import java.util.concurrent.atomic.LongAdder;

/** Every term goes to the base, as it does where threads do not contend. */
final class LongAdderModel {
    private LongAdderModel() {}

    public static void add(LongAdder total, long term) {
        base(total, base(total) + term);
    }

    public static long sumThenReset(LongAdder total) {
        long value = total.sum();
        total.reset();
        return value;
    }

    private static native long base(LongAdder total);

    private static native void base(LongAdder total, long value);
}
