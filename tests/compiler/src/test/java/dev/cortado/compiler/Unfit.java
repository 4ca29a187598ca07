package dev.cortado.compiler;

import dev.cortado.GpuArray;
import dev.cortado.GpuExclude;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Work that cannot run on the device. {@link LanguageRefusalTest} quotes its line numbers, so add to it at the end. */
final class Unfit {
    private static final int[] DATA = {3, -1, 4};
    private static final Unfit SHARED = new Unfit();
    private static int calls;

    private Unfit next;
    private int total;

    record Point(int x, int y) {}

    static int factorial(int n) {
        return n < 2 ? 1 : n * factorial(n - 1);
    }

    static int[] recursion() {
        for (int i = 0; i < DATA.length; i++) DATA[i] = factorial(DATA[i]);
        return DATA;
    }

    static int strings() {
        return ("n" + DATA[0]).length();
    }

    static int printing() {
        System.out.println(DATA[0]);
        return 0;
    }

    static double random() {
        return Math.random();
    }

    static int collection() {
        List<Integer> list = new ArrayList<>();
        for (int value : DATA) list.add(value);
        return list.size();
    }

    static int stream() {
        return Arrays.stream(DATA).sum();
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

    static int staticWrite() {
        return ++calls;
    }

    static int fieldWrite() {
        return SHARED.total += DATA[0];
    }

    static boolean recordEquality() {
        return new Point(DATA[0], 1).equals(new Point(DATA[1], 1));
    }

    static Point[] objectArray() {
        return new Point[DATA[0]];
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

    static int[] formattedMessage(int[] values) {
        for (int i = 0; i < values.length; i++) {
            if (values[i] < 0) throw new IllegalArgumentException(String.format("%d is negative", values[i]));
            values[i]++;
        }
        return values;
    }

    static int[] formatted() {
        return formattedMessage(DATA);
    }

    static int withCause() {
        throw new IllegalStateException("outer", new ArithmeticException());
    }

    static Runnable function() {
        return () -> { };
    }

    static int[][] hugeGrid() {
        return new int[DATA[0] << 15][DATA[2] << 15];
    }
}
