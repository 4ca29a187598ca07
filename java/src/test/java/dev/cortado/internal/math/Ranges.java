package dev.cortado.internal.math;

import java.util.Random;
import java.util.function.DoubleSupplier;

/** Seeded arguments. {@code -Dcortado.test.samples=N} tries more of them in each range. */
final class Ranges {
    static final int SAMPLES = Integer.getInteger("cortado.test.samples", 200);

    private final Random random = new Random(2026);

    DoubleSupplier between(double from, double until) {
        return () -> random.nextDouble(from, until);
    }

    DoubleSupplier whole(int from, int until) {
        return () -> random.nextInt(from, until);
    }

    DoubleSupplier positive(int leastExponent, int greatestExponent) {
        return () -> Math.scalb(random.nextDouble(1, 2), random.nextInt(leastExponent, greatestExponent + 1));
    }

    DoubleSupplier signed(int leastExponent, int greatestExponent) {
        return eitherSign(positive(leastExponent, greatestExponent));
    }

    DoubleSupplier eitherSign(DoubleSupplier range) {
        return () -> range.getAsDouble() * (random.nextBoolean() ? 1 : -1);
    }
}
