package dev.cortado.internal.models;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntBinaryOperator;
import java.util.function.IntUnaryOperator;

/** Plain updates, which the scheduler makes reductions and cursors of as it does of any others. */
final class AtomicIntegerModel {
    private AtomicIntegerModel() {}

    public static int get(AtomicInteger atomic) {
        return value(atomic);
    }

    public static void set(AtomicInteger atomic, int value) {
        value(atomic, value);
    }

    public static int getPlain(AtomicInteger atomic) {
        return get(atomic);
    }

    public static int getOpaque(AtomicInteger atomic) {
        return get(atomic);
    }

    public static int getAcquire(AtomicInteger atomic) {
        return get(atomic);
    }

    public static void lazySet(AtomicInteger atomic, int value) {
        set(atomic, value);
    }

    public static void setPlain(AtomicInteger atomic, int value) {
        set(atomic, value);
    }

    public static void setOpaque(AtomicInteger atomic, int value) {
        set(atomic, value);
    }

    public static void setRelease(AtomicInteger atomic, int value) {
        set(atomic, value);
    }

    public static int getAndSet(AtomicInteger atomic, int value) {
        int old = get(atomic);
        set(atomic, value);
        return old;
    }

    public static int compareAndExchange(AtomicInteger atomic, int expected, int value) {
        int old = get(atomic);
        if (old == expected) {
            set(atomic, value);
        }
        return old;
    }

    public static boolean compareAndSet(AtomicInteger atomic, int expected, int value) {
        return compareAndExchange(atomic, expected, value) == expected;
    }

    public static boolean weakCompareAndSetPlain(AtomicInteger atomic, int expected, int value) {
        return compareAndSet(atomic, expected, value);
    }

    public static boolean weakCompareAndSetVolatile(AtomicInteger atomic, int expected, int value) {
        return compareAndSet(atomic, expected, value);
    }

    public static int getAndUpdate(AtomicInteger atomic, IntUnaryOperator function) {
        int old = get(atomic);
        set(atomic, function.applyAsInt(old));
        return old;
    }

    public static int updateAndGet(AtomicInteger atomic, IntUnaryOperator function) {
        int value = function.applyAsInt(get(atomic));
        set(atomic, value);
        return value;
    }

    public static int getAndAccumulate(AtomicInteger atomic, int operand, IntBinaryOperator function) {
        return getAndUpdate(atomic, old -> function.applyAsInt(old, operand));
    }

    public static int accumulateAndGet(AtomicInteger atomic, int operand, IntBinaryOperator function) {
        return updateAndGet(atomic, old -> function.applyAsInt(old, operand));
    }

    public static int getAndAdd(AtomicInteger atomic, int delta) {
        return getAndUpdate(atomic, old -> old + delta);
    }

    public static int addAndGet(AtomicInteger atomic, int delta) {
        return updateAndGet(atomic, old -> old + delta);
    }

    public static int getAndIncrement(AtomicInteger atomic) {
        return getAndAdd(atomic, 1);
    }

    public static int getAndDecrement(AtomicInteger atomic) {
        return getAndAdd(atomic, -1);
    }

    public static int incrementAndGet(AtomicInteger atomic) {
        return addAndGet(atomic, 1);
    }

    public static int decrementAndGet(AtomicInteger atomic) {
        return addAndGet(atomic, -1);
    }

    private static native int value(AtomicInteger atomic);

    private static native void value(AtomicInteger atomic, int value);
}
