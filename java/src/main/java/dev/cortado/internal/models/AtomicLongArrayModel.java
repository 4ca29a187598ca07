package dev.cortado.internal.models;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;

/** Plain updates, which the scheduler makes atomics of as it does of any others. */
final class AtomicLongArrayModel {
    private AtomicLongArrayModel() {}

    public static long get(AtomicLongArray atomics, int i) {
        return array(atomics)[i];
    }

    public static void set(AtomicLongArray atomics, int i, long value) {
        array(atomics)[i] = value;
    }

    public static long getPlain(AtomicLongArray atomics, int i) {
        return get(atomics, i);
    }

    public static long getOpaque(AtomicLongArray atomics, int i) {
        return get(atomics, i);
    }

    public static long getAcquire(AtomicLongArray atomics, int i) {
        return get(atomics, i);
    }

    public static void lazySet(AtomicLongArray atomics, int i, long value) {
        set(atomics, i, value);
    }

    public static void setPlain(AtomicLongArray atomics, int i, long value) {
        set(atomics, i, value);
    }

    public static void setOpaque(AtomicLongArray atomics, int i, long value) {
        set(atomics, i, value);
    }

    public static void setRelease(AtomicLongArray atomics, int i, long value) {
        set(atomics, i, value);
    }

    public static long getAndSet(AtomicLongArray atomics, int i, long value) {
        long old = get(atomics, i);
        set(atomics, i, value);
        return old;
    }

    public static long compareAndExchange(AtomicLongArray atomics, int i, long expected, long value) {
        long old = get(atomics, i);
        if (old == expected) {
            set(atomics, i, value);
        }
        return old;
    }

    public static boolean compareAndSet(AtomicLongArray atomics, int i, long expected, long value) {
        return compareAndExchange(atomics, i, expected, value) == expected;
    }

    public static boolean weakCompareAndSetPlain(AtomicLongArray atomics, int i, long expected, long value) {
        return compareAndSet(atomics, i, expected, value);
    }

    public static boolean weakCompareAndSetVolatile(AtomicLongArray atomics, int i, long expected, long value) {
        return compareAndSet(atomics, i, expected, value);
    }

    public static long getAndUpdate(AtomicLongArray atomics, int i, LongUnaryOperator function) {
        long old = get(atomics, i);
        set(atomics, i, function.applyAsLong(old));
        return old;
    }

    public static long updateAndGet(AtomicLongArray atomics, int i, LongUnaryOperator function) {
        long value = function.applyAsLong(get(atomics, i));
        set(atomics, i, value);
        return value;
    }

    public static long getAndAccumulate(AtomicLongArray atomics, int i, long operand, LongBinaryOperator function) {
        return getAndUpdate(atomics, i, old -> function.applyAsLong(old, operand));
    }

    public static long accumulateAndGet(AtomicLongArray atomics, int i, long operand, LongBinaryOperator function) {
        return updateAndGet(atomics, i, old -> function.applyAsLong(old, operand));
    }

    public static long getAndAdd(AtomicLongArray atomics, int i, long delta) {
        return getAndUpdate(atomics, i, old -> old + delta);
    }

    public static long addAndGet(AtomicLongArray atomics, int i, long delta) {
        return updateAndGet(atomics, i, old -> old + delta);
    }

    public static long getAndIncrement(AtomicLongArray atomics, int i) {
        return getAndAdd(atomics, i, 1);
    }

    public static long getAndDecrement(AtomicLongArray atomics, int i) {
        return getAndAdd(atomics, i, -1);
    }

    public static long incrementAndGet(AtomicLongArray atomics, int i) {
        return addAndGet(atomics, i, 1);
    }

    public static long decrementAndGet(AtomicLongArray atomics, int i) {
        return addAndGet(atomics, i, -1);
    }

    private static native long[] array(AtomicLongArray atomics);
}
