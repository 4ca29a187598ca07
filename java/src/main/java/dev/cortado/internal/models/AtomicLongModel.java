package dev.cortado.internal.models;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;

/** Plain updates, which the scheduler makes reductions and cursors of as it does of any others. */
final class AtomicLongModel {
    private AtomicLongModel() {}

    public static long get(AtomicLong atomic) {
        return value(atomic);
    }

    public static void set(AtomicLong atomic, long value) {
        value(atomic, value);
    }

    public static long getPlain(AtomicLong atomic) {
        return get(atomic);
    }

    public static long getOpaque(AtomicLong atomic) {
        return get(atomic);
    }

    public static long getAcquire(AtomicLong atomic) {
        return get(atomic);
    }

    public static void lazySet(AtomicLong atomic, long value) {
        set(atomic, value);
    }

    public static void setPlain(AtomicLong atomic, long value) {
        set(atomic, value);
    }

    public static void setOpaque(AtomicLong atomic, long value) {
        set(atomic, value);
    }

    public static void setRelease(AtomicLong atomic, long value) {
        set(atomic, value);
    }

    public static long getAndSet(AtomicLong atomic, long value) {
        long old = get(atomic);
        set(atomic, value);
        return old;
    }

    public static long compareAndExchange(AtomicLong atomic, long expected, long value) {
        long old = get(atomic);
        if (old == expected) {
            set(atomic, value);
        }
        return old;
    }

    public static boolean compareAndSet(AtomicLong atomic, long expected, long value) {
        return compareAndExchange(atomic, expected, value) == expected;
    }

    public static boolean weakCompareAndSetPlain(AtomicLong atomic, long expected, long value) {
        return compareAndSet(atomic, expected, value);
    }

    public static boolean weakCompareAndSetVolatile(AtomicLong atomic, long expected, long value) {
        return compareAndSet(atomic, expected, value);
    }

    public static long getAndUpdate(AtomicLong atomic, LongUnaryOperator function) {
        long old = get(atomic);
        set(atomic, function.applyAsLong(old));
        return old;
    }

    public static long updateAndGet(AtomicLong atomic, LongUnaryOperator function) {
        long value = function.applyAsLong(get(atomic));
        set(atomic, value);
        return value;
    }

    public static long getAndAccumulate(AtomicLong atomic, long operand, LongBinaryOperator function) {
        return getAndUpdate(atomic, old -> function.applyAsLong(old, operand));
    }

    public static long accumulateAndGet(AtomicLong atomic, long operand, LongBinaryOperator function) {
        return updateAndGet(atomic, old -> function.applyAsLong(old, operand));
    }

    public static long getAndAdd(AtomicLong atomic, long delta) {
        return getAndUpdate(atomic, old -> old + delta);
    }

    public static long addAndGet(AtomicLong atomic, long delta) {
        return updateAndGet(atomic, old -> old + delta);
    }

    public static long getAndIncrement(AtomicLong atomic) {
        return getAndAdd(atomic, 1);
    }

    public static long getAndDecrement(AtomicLong atomic) {
        return getAndAdd(atomic, -1);
    }

    public static long incrementAndGet(AtomicLong atomic) {
        return addAndGet(atomic, 1);
    }

    public static long decrementAndGet(AtomicLong atomic) {
        return addAndGet(atomic, -1);
    }

    private static native long value(AtomicLong atomic);

    private static native void value(AtomicLong atomic, long value);
}
