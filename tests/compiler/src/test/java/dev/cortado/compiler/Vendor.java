package dev.cortado.compiler;

import dev.cortado.GpuSupplier;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;

/** Code that {@code BlameTest} loads from jars. The expected messages name its lines. */
public final class Vendor {
    private Vendor() {}

    /** What a library offers. */
    public interface Api {
        int depthOf(int[] values);

        int sum(int count, IntUnaryOperator term);

        void shift(int[] from, int[] to);

        GpuSupplier<Integer> wrap(Supplier<Integer> work);
    }

    /** The library. */
    public static final class Library implements Api {
        @Override
        public int depthOf(int[] values) {
            return depth(values.length);
        }

        private static int depth(int n) {
            return n < 2 ? 0 : 1 + depth(n / 2);
        }

        @Override
        public int sum(int count, IntUnaryOperator term) {
            int sum = 0;
            for (int i = 0; i < count; i++) sum += term.applyAsInt(i);
            return sum;
        }

        @Override
        public void shift(int[] from, int[] to) {
            for (int i = 1; i < from.length; i++) to[i] = from[i - 1] * from[i] + 1;
        }

        @Override
        public GpuSupplier<Integer> wrap(Supplier<Integer> work) {
            return () -> work.get();
        }
    }

    /** An application that is in a jar too. */
    public static final class Application implements ToIntFunction<int[]>, Supplier<GpuSupplier<Integer>> {
        @Override
        public synchronized int applyAsInt(int[] values) {
            return values.length;
        }

        @Override
        public GpuSupplier<Integer> get() {
            return () -> applyAsInt(new int[1]);
        }
    }
}
