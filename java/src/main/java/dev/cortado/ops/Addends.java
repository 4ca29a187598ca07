package dev.cortado.ops;

import dev.cortado.KernelContext;

/** A column of values and its sums by group, for {@link GroupBy}. A value travels as 64 bits, whatever its type. */
@SuppressWarnings("ArrayRecordComponent")
sealed interface Addends {
    int length();

    long get(int row);

    /** Adds with no other thread about. */
    void add(int group, long value);

    /** Returns a block's own partial sums, which take 8 bytes each. */
    Partials share(KernelContext ctx, int slots);

    void addAtomically(KernelContext ctx, int group, long value);

    /** Sums in shared memory. */
    interface Partials {
        void addAtomically(int slot, long value);

        /** Returns the sum of adjacent slots. */
        long sum(int first, int count);
    }

    record Integers(Words values, long[] sums) implements Addends {
        @Override
        public int length() {
            return values.length();
        }

        @Override
        public long get(int row) {
            return values.get(row);
        }

        @Override
        public void add(int group, long value) {
            sums[group] += value;
        }

        @Override
        public Partials share(KernelContext ctx, int slots) {
            return new Halves(ctx, ctx.allocateIntLocalArray(slots), ctx.allocateIntLocalArray(slots));
        }

        @Override
        public void addAtomically(KernelContext ctx, int group, long value) {
            ctx.atomicAdd(sums, group, value);
        }
    }

    /**
     * Shared memory adds only 32 bits atomically without a loop. A sum is {@code (high << 32) + low} with a signed
     * {@code low}, so small values of either sign seldom touch {@code high}.
     */
    record Halves(KernelContext ctx, int[] low, int[] high) implements Partials {
        @Override
        public void addAtomically(int slot, long value) {
            long exact = ctx.atomicAdd(low, slot, (int) value) + value;
            int carry = (int) ((exact - (int) exact) >> 32);
            if (carry != 0) {
                ctx.atomicAdd(high, slot, carry);
            }
        }

        @Override
        public long sum(int first, int count) {
            long sum = 0;
            for (int at = 0; at < count; at++) {
                sum += ((long) high[first + at] << 32) + low[first + at];
            }
            return sum;
        }
    }

    record Doubles(double[] values, double[] sums) implements Addends {
        @Override
        public int length() {
            return values.length;
        }

        @Override
        public long get(int row) {
            return Double.doubleToRawLongBits(values[row]);
        }

        @Override
        public void add(int group, long value) {
            sums[group] += Double.longBitsToDouble(value);
        }

        @Override
        public Partials share(KernelContext ctx, int slots) {
            return new DoublePartials(ctx, ctx.allocateDoubleLocalArray(slots));
        }

        @Override
        public void addAtomically(KernelContext ctx, int group, long value) {
            ctx.atomicAdd(sums, group, Double.longBitsToDouble(value));
        }
    }

    record DoublePartials(KernelContext ctx, double[] sums) implements Partials {
        @Override
        public void addAtomically(int slot, long value) {
            ctx.atomicAdd(sums, slot, Double.longBitsToDouble(value));
        }

        @Override
        public long sum(int first, int count) {
            double sum = 0;
            for (int at = 0; at < count; at++) {
                sum += sums[first + at];
            }
            return Double.doubleToRawLongBits(sum);
        }
    }
}
