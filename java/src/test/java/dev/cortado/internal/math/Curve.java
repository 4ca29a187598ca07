package dev.cortado.internal.math;

import static org.junit.jupiter.api.Assertions.fail;

import java.util.function.DoubleUnaryOperator;

/**
 * A function of one argument, with checks that it moves only as the exact function does.
 *
 * @param slope has the sign of the exact function's derivative
 */
record Curve(String name, DoubleUnaryOperator function, DoubleUnaryOperator slope) {
    /** The adjacent arguments that are checked on each side of a point. */
    private static final int REACH = 48;

    static Curve rising(String name, DoubleUnaryOperator function) {
        return new Curve(name, function, x -> 1);
    }

    static Curve falling(String name, DoubleUnaryOperator function) {
        return new Curve(name, function, x -> -1);
    }

    /** Checks the doubles on both sides of each point. */
    void checkAround(double... points) {
        for (double point : points) {
            double x = moved(point, -REACH);
            double y = function.applyAsDouble(x);
            for (int i = 0; i < 2 * REACH; i++) {
                double next = Math.nextUp(x);
                double nextY = function.applyAsDouble(next);
                if ((nextY - y) * Math.signum(slope.applyAsDouble(x)) < 0 && !turnsBetween(x, next)) {
                    fail(name + " is " + y + " at " + x + ", and " + nextY + " at " + next);
                }
                x = next;
                y = nextY;
            }
        }
    }

    /**
     * Checks around the next few places where the result changes, going from {@code start} up for a positive count and
     * down for a negative one. A flat function can go wrong only there, and a run from a random point would miss them.
     */
    void checkSteps(double start, int count) {
        double x = start;
        for (int i = 0; i < Math.abs(count); i++) {
            x = nextStep(x, Integer.signum(count));
            checkAround(x);
        }
    }

    /** Gallops to a different result and bisects. Where there is none, it gives an infinity. */
    private double nextStep(double x, long direction) {
        double y = function.applyAsDouble(x);
        double last = x;
        long stride = 1;
        while (function.applyAsDouble(moved(last, direction * stride)) == y) {
            last = moved(last, direction * stride);
            if (Double.isInfinite(last)) {
                return last;
            }
            stride = Math.min(2 * stride, 1L << 52);
        }
        for (stride /= 2; stride > 0; stride /= 2) {
            if (function.applyAsDouble(moved(last, direction * stride)) == y) {
                last = moved(last, direction * stride);
            }
        }
        return moved(last, direction);
    }

    private boolean turnsBetween(double x, double next) {
        return Math.signum(slope.applyAsDouble(x)) != Math.signum(slope.applyAsDouble(next));
    }

    /** The double that is so many places above x, stopping at the infinities. */
    private static double moved(double x, long places) {
        long magnitude = Double.doubleToRawLongBits(Math.abs(x));
        long limit = Double.doubleToRawLongBits(Double.POSITIVE_INFINITY);
        long rank = x < 0 ? -magnitude : magnitude;
        long moved = places > 0 ? Math.min(rank, limit - places) + places : Math.max(rank, -limit - places) + places;
        return Math.copySign(Double.longBitsToDouble(Math.abs(moved)), moved);
    }
}
