package dev.cortado.compiler;

import dev.cortado.GpuArray;
import dev.cortado.GpuExclude;
import java.util.Set;
import java.util.TreeSet;

/** Work that cannot run on the device. {@link LanguageRefusalTest} quotes its line numbers, so add to it at the end. */
final class Unfit {
    private static final int[] DATA = {3, -1, 4};

    private Unfit next;
    private int total;

    static int factorial(int n) {
        return n < 2 ? 1 : n * factorial(n - 1);
    }

    static int recursion() {
        return factorial(DATA[0]);
    }

    static int strings() {
        return ("n" + DATA[0]).length();
    }

    static int printing() {
        System.out.println(DATA[0]);
        return 0;
    }

    static int collection() {
        Set<Integer> seen = new TreeSet<>();
        for (int value : DATA) seen.add(value);
        return seen.size();
    }

    static long clock() {
        return System.nanoTime();
    }

    static native int elsewhere();

    static int nativeMethod() {
        return elsewhere();
    }

    @GpuExclude
    static int hostOnly() {
        return 1;
    }

    static int excluded() {
        return hostOnly();
    }

    static int lock() {
        synchronized (DATA) {
            return DATA[0];
        }
    }

    static int[][] rowSwap() {
        int[][] grid = new int[2][DATA[0]];
        grid[0] = grid[1];
        return grid;
    }

    static int[][] sharedRow() {
        int[][] rows = new int[DATA[0]][];
        for (int i = 0; i < rows.length; i++) rows[i] = DATA;
        return rows;
    }

    static int linkedList() {
        Unfit head = null;
        for (int value : DATA) {
            Unfit node = new Unfit();
            node.next = head;
            node.total = value;
            head = node;
        }
        int sum = 0;
        for (Unfit node = head; node != null; node = node.next) sum += node.total;
        return sum;
    }

    static int wrongType() {
        Object data = DATA;
        return ((long[]) data).length;
    }

    static Object allocation() {
        return GpuArray.allocate(int[].class, 3);
    }

    static int withArray() {
        throw new Holding(DATA);
    }

    static final class Holding extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final int[] values;

        Holding(int[] values) {
            this.values = values;
        }
    }

    static Runnable function() {
        return () -> { };
    }

    static int[][] hugeGrid() {
        return new int[DATA[0] << 15][DATA[2] << 15];
    }
}
