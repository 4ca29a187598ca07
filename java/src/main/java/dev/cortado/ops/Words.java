package dev.cortado.ops;

import dev.cortado.KernelContext;

/**
 * An {@code int[]} or a {@code long[]}, so that one kernel's source serves both. The compiler knows which it is, and
 * nothing of the wrapper or of an int's upper half is left in the kernel.
 */
@SuppressWarnings("ArrayRecordComponent")
sealed interface Words {
    boolean isWide();

    int length();

    long get(int index);

    /** Stores as many of the low bits as an element has. */
    void set(int index, long value);

    /** Returns zeros of the same type: a thread's own if a thread asks. */
    Words allocate(int length);

    /** Returns a block's shared zeros of the same type. */
    Words allocateShared(KernelContext ctx, int length);

    /** Says that the next kernel to use the array writes all of it. */
    void discard();

    record Ints(int[] array) implements Words {
        @Override
        public boolean isWide() {
            return false;
        }

        @Override
        public int length() {
            return array.length;
        }

        @Override
        public long get(int index) {
            return array[index];
        }

        @Override
        public void set(int index, long value) {
            array[index] = (int) value;
        }

        @Override
        public Words allocate(int length) {
            return new Ints(new int[length]);
        }

        @Override
        public Words allocateShared(KernelContext ctx, int length) {
            return new Ints(ctx.allocateIntLocalArray(length));
        }

        @Override
        public void discard() {
            Contents.discard(array);
        }
    }

    record Longs(long[] array) implements Words {
        @Override
        public boolean isWide() {
            return true;
        }

        @Override
        public int length() {
            return array.length;
        }

        @Override
        public long get(int index) {
            return array[index];
        }

        @Override
        public void set(int index, long value) {
            array[index] = value;
        }

        @Override
        public Words allocate(int length) {
            return new Longs(new long[length]);
        }

        @Override
        public Words allocateShared(KernelContext ctx, int length) {
            return new Longs(ctx.allocateLongLocalArray(length));
        }

        @Override
        public void discard() {
            Contents.discard(array);
        }
    }
}
