package dev.cortado;

/** The small kernels that the runtime's tests submit. */
final class Kernels {
    private Kernels() {}

    static int[] plus(int[] values, int amount) {
        int[] sums = new int[values.length];
        for (int i = 0; i < sums.length; i++) sums[i] = values[i] + amount;
        return sums;
    }

    /** Does not commute with itself, so any reordering shows. */
    static int[] mix(int[] values, int amount) {
        for (int i = 0; i < values.length; i++) values[i] = values[i] * 31 + amount;
        return values;
    }

    static void mixFrom(int[] values, int[] other) {
        for (int i = 0; i < values.length; i++) values[i] = values[i] * 17 + other[i];
    }

    static void fill(int[] values, int value) {
        for (int i = 0; i < values.length; i++) values[i] = value;
    }

    static int[] mixed(int[] values, int[] other) {
        mixFrom(values, other);
        return values;
    }

    static int[] filled(int[] values, int value) {
        fill(values, value);
        return values;
    }

    /** Has enough launches for a graph, temporaries whose length depends on {@code k}, and stores of host code. */
    static int[] shuffle(int[] values, int[] divisors, int k) {
        turn(values, divisors, k);
        turn(values, divisors, k >> 2);
        turn(values, divisors, k >> 4);
        return values;
    }

    private static void turn(int[] values, int[] divisors, int k) {
        int[] spare = new int[values.length + (k & 3) + 1];
        for (int i = 0; i < values.length; i++) spare[i + 1] = values[values.length - 1 - i] + k;
        for (int i = 0; i < values.length; i++) values[i] = spare[spare.length - 1 - i] / divisors[i];
        values[1] = k;
    }

    /** Keeps the device busy. */
    static int[] churn(int rounds) {
        int[] values = new int[32];
        for (int i = 0; i < values.length; i++) {
            int value = i;
            for (int round = 0; round < rounds; round++) value = value * value + round;
            values[i] = value;
        }
        return values;
    }

    static int[] ramp(int length, int start) {
        int[] values = new int[length];
        for (int i = 0; i < length; i++) values[i] = start + i;
        return values;
    }

    static int sum(int[] values) {
        int sum = 0;
        for (int value : values) sum += value;
        return sum;
    }

    /** Its host code waits for one sum before it can issue the other. */
    static int sumOfSome(int[] values) {
        return sum(ramp(1 + (sum(values) & 7), 0));
    }

    static void gather(int[] from, int[] indices, int[] to) {
        for (int i = 0; i < to.length; i++) to[i] = from[indices[i]];
    }

    /** Adds one in each round, by two kernels that cannot be merged. */
    static void reverseTwice(int[] values, int rounds) {
        int[] reversed = new int[values.length];
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < values.length; i++) reversed[i] = values[values.length - 1 - i];
            for (int i = 0; i < values.length; i++) values[i] = reversed[values.length - 1 - i] + 1;
        }
    }

    /** Only the device can tell whether this throws. */
    static int[] divide(int[] values, int[] divisors) {
        for (int i = 0; i < values.length; i++) values[i] = values[i] / divisors[i];
        return values;
    }

    /** Refused whatever it is given. */
    static int[] recurrence(int[] values) {
        for (int i = 1; i < values.length; i++) values[i] = values[i - 1] * 3 ^ values[i];
        return values;
    }

    /** As {@code mix(values, 1)} for 32 values, and refused by any device for its shared memory. */
    static void mixInHugeTile(int[] values) {
        Grid.of(32).block(32).run(ctx -> {
            int[] tile = ctx.allocateIntLocalArray(100_000);
            tile[ctx.localIdx] = values[31 - ctx.localIdx];
            ctx.localBarrier();
            values[ctx.localIdx] = tile[31 - ctx.localIdx] * 31 + 1;
        });
    }

    /** Refused only if both are the same array. */
    static int[] shift(int[] from, int[] to) {
        for (int i = 1; i < to.length; i++) to[i] = from[i - 1] * 3 ^ i;
        return to;
    }
}
