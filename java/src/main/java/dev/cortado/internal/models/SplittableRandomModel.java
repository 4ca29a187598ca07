package dev.cortado.internal.models;

import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Its streams, with the numbers that they have when sequential. */
final class SplittableRandomModel {
    private SplittableRandomModel() {}

    public static IntStream ints(SplittableRandom random) {
        return IntStream.generate(random::nextInt);
    }

    public static IntStream ints(SplittableRandom random, long count) {
        return Pipeline.sized(ints(random).limit(count));
    }

    public static IntStream ints(SplittableRandom random, int from, int until) {
        RandomModel.requireRange(from < until);
        return IntStream.generate(() -> random.nextInt(from, until));
    }

    public static IntStream ints(SplittableRandom random, long count, int from, int until) {
        return Pipeline.sized(ints(random, from, until).limit(count));
    }

    public static LongStream longs(SplittableRandom random) {
        return LongStream.generate(random::nextLong);
    }

    public static LongStream longs(SplittableRandom random, long count) {
        return Pipeline.sized(longs(random).limit(count));
    }

    public static LongStream longs(SplittableRandom random, long from, long until) {
        RandomModel.requireRange(from < until);
        return LongStream.generate(() -> random.nextLong(from, until));
    }

    public static LongStream longs(SplittableRandom random, long count, long from, long until) {
        return Pipeline.sized(longs(random, from, until).limit(count));
    }

    public static DoubleStream doubles(SplittableRandom random) {
        return DoubleStream.generate(random::nextDouble);
    }

    public static DoubleStream doubles(SplittableRandom random, long count) {
        return Pipeline.sized(doubles(random).limit(count));
    }

    public static DoubleStream doubles(SplittableRandom random, double from, double until) {
        RandomModel.requireRange(from < until && Double.isFinite(until - from));
        return DoubleStream.generate(() -> random.nextDouble(from, until));
    }

    public static DoubleStream doubles(SplittableRandom random, long count, double from, double until) {
        return Pipeline.sized(doubles(random, from, until).limit(count));
    }
}
