package dev.cortado.compiler;

/** Work whose host code matters. The expected reports name its lines, so add methods only at the end. */
final class Steps {
    private Steps() {}

    static void turn(int[] from, int[] to) {
        for (int i = 0; i < from.length; i++) to[i] = from[from.length - 1 - i] / 2;
    }

    static int sum(int[] values) {
        int sum = 0;
        for (int value : values) sum += value;
        return sum;
    }

    static void rounds(int[] a, int[] b, int rounds) {
        for (int round = 0; round < rounds; round++) {
            turn(a, b);
            turn(b, a);
        }
    }

    static void untilSmall(int[] a, int[] b, int[] last) {
        while (sum(a) > 10) {
            turn(a, b);
            turn(b, a);
        }
        for (int i = 0; i < last.length; i++) last[i] = i;
    }

    static void shift(int[] from, int[] to) {
        for (int i = 1; i < from.length; i++) to[i] = from[i - 1] * from[i] + 1;
    }

    static void oneByOne(int[] a, int[] b, int rounds) {
        for (int round = 0; round < rounds; round++) {
            turn(a, b);
            a[round % 2] = b[1] % 7;
        }
    }

    static void gatherThenFollow(int[] a, int[] b) {
        for (int i = 0; i < b.length; i++) b[i] = a[a[i]];
        for (int i = 0; i < a.length; i++) {
            int value = b[b.length - 1 - i] + 1;
            while (value != 1) value = value % 2 == 0 ? value / 2 : 3 * value + 1;
            a[i] = value;
        }
    }
}
