package dev.cortado.internal.models;

import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The generator that {@link Random} specifies, as a linear recurrence that the scheduler can make a scan of. */
final class RandomModel {
    private RandomModel() {}

    public static int next(Random random, int bits) {
        AtomicLong state = seed(random);
        long advanced = state.updateAndGet(old -> (old * 0x5DEECE66DL + 11) & ((1L << 48) - 1));
        return (int) (advanced >>> (48 - bits));
    }

    public static int nextInt(Random random, int bound) {
        if (bound <= 0) {
            throw Translation.thrownBy(
                    "java/util/Random", "nextInt(I", new IllegalArgumentException("bound must be positive"));
        }
        int drawn = Rejection.drawInt(
                () -> Overridable.next(random, 31), bound, number -> Rejection.isUnbiased(number, bound));
        return (bound & (bound - 1)) == 0 ? (int) (((long) bound * drawn) >> 31) : drawn % bound;
    }

    /** The polar method, which makes two numbers at a time. The JDK's own takes a lock. */
    public static double nextGaussian(Random random) {
        boolean hasSpare = haveNextNextGaussian(random);
        haveNextNextGaussian(random, !hasSpare);
        if (hasSpare) {
            return nextNextGaussian(random);
        }
        while (true) {
            double x = 2 * random.nextDouble() - 1;
            double y = 2 * random.nextDouble() - 1;
            double square = x * x + y * y;
            if (square < 1 && square != 0) {
                double scale = Math.sqrt(-2 * StrictMath.log(square) / square);
                nextNextGaussian(random, y * scale);
                return x * scale;
            }
        }
    }

    public static IntStream ints(Random random) {
        return IntStream.generate(random::nextInt);
    }

    public static IntStream ints(Random random, long count) {
        return Pipeline.sized(ints(random).limit(count));
    }

    public static IntStream ints(Random random, int from, int until) {
        RandomModel.requireRange(from < until);
        return IntStream.generate(() -> random.nextInt(from, until));
    }

    public static IntStream ints(Random random, long count, int from, int until) {
        return Pipeline.sized(ints(random, from, until).limit(count));
    }

    public static LongStream longs(Random random) {
        return LongStream.generate(random::nextLong);
    }

    public static LongStream longs(Random random, long count) {
        return Pipeline.sized(longs(random).limit(count));
    }

    public static LongStream longs(Random random, long from, long until) {
        RandomModel.requireRange(from < until);
        return LongStream.generate(() -> random.nextLong(from, until));
    }

    public static LongStream longs(Random random, long count, long from, long until) {
        return Pipeline.sized(longs(random, from, until).limit(count));
    }

    public static DoubleStream doubles(Random random) {
        return DoubleStream.generate(random::nextDouble);
    }

    public static DoubleStream doubles(Random random, long count) {
        return Pipeline.sized(doubles(random).limit(count));
    }

    public static DoubleStream doubles(Random random, double from, double until) {
        RandomModel.requireRange(from < until && Double.isFinite(until - from));
        return DoubleStream.generate(() -> random.nextDouble(from, until));
    }

    public static DoubleStream doubles(Random random, long count, double from, double until) {
        return Pipeline.sized(doubles(random, from, until).limit(count));
    }

    static void requireRange(boolean isValid) {
        if (!isValid) {
            throw Translation.unsupported("on an empty or infinite range");
        }
    }

    private static native AtomicLong seed(Random random);

    private static native boolean haveNextNextGaussian(Random random);

    private static native void haveNextNextGaussian(Random random, boolean value);

    private static native double nextNextGaussian(Random random);

    private static native void nextNextGaussian(Random random, double value);

    /** Apart from the model of the same name, since a subclass may have its own. */
    private static final class Overridable {
        static native int next(Random random, int bits);
    }
}
