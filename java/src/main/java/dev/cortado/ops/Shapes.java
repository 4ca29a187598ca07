package dev.cortado.ops;

/** The checks that keep a library within its arrays. They are compiled with the work, like the user's own code. */
final class Shapes {
    private Shapes() {}

    static int size(String name, int size) {
        if (size < 0) {
            throw new IllegalArgumentException(name + " is negative: " + size);
        }
        return size;
    }

    static int positive(String name, int size) {
        if (size <= 0) {
            throw new IllegalArgumentException(name + " is not positive: " + size);
        }
        return size;
    }

    static int product(int a, int b) {
        return count((long) a * b);
    }

    static int count(long elements) {
        if (elements > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("the shape has more elements than an array can hold");
        }
        return (int) elements;
    }

    static void fits(String name, int length, int needed) {
        if (length < needed) {
            throw new IllegalArgumentException(name + " has " + length + " elements, and its shape needs " + needed);
        }
    }

    /** As {@link #fits(String, int, int)}, from an offset on. */
    static void fits(String name, int length, int offset, int needed) {
        if (offset == 0) {
            fits(name, length, needed);
        } else if (offset < 0 || length - offset < needed) {
            throw new IllegalArgumentException(
                    name + " has " + length + " elements, and its shape needs " + needed + " from " + offset + " on");
        }
    }

    /** Returns whether two ranges of one array have an element in common. */
    static boolean overlap(int offset, int count, int otherOffset, int otherCount) {
        return Math.max(offset, otherOffset) < Math.min(offset + count, otherOffset + otherCount);
    }

    static void sameRows(int keys, int values) {
        if (keys != values) {
            throw new IllegalArgumentException("the columns differ in length: " + keys + " and " + values);
        }
    }

    static void apart(String name, boolean isAlsoAnInput) {
        if (isAlsoAnInput) {
            throw new IllegalArgumentException(name + " is written, so it must not also be an input");
        }
    }

    /** Spares {@code out} its upload if the call that comes next writes all of it. */
    static void writes(float[] out, int count, boolean ignoresContents) {
        if (ignoresContents && out.length == count) {
            Contents.discard(out);
        }
    }

    static void writes(double[] out, int count, boolean ignoresContents) {
        if (ignoresContents && out.length == count) {
            Contents.discard(out);
        }
    }

    /** Checks a call that reads one array and writes another, and returns whether it has anything to do. */
    static boolean isReady(float[] in, int read, float[] out, int written) {
        fits("in", in.length, read);
        fits("out", out.length, written);
        writes(out, written, true);
        return written > 0;
    }

    static boolean isReady(double[] in, int read, double[] out, int written) {
        fits("in", in.length, read);
        fits("out", out.length, written);
        writes(out, written, true);
        return written > 0;
    }
}
