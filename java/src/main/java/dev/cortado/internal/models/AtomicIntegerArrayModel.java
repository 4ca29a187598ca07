package dev.cortado.internal.models;

import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.IntBinaryOperator;
import java.util.function.IntUnaryOperator;

/** Plain updates, which the scheduler makes atomics of as it does of any others. */
final class AtomicIntegerArrayModel {
    private AtomicIntegerArrayModel() {}

    public static int get(AtomicIntegerArray atomics, int i) {
        return array(atomics)[i];
    }

    public static void set(AtomicIntegerArray atomics, int i, int value) {
        array(atomics)[i] = value;
    }

    public static int getPlain(AtomicIntegerArray atomics, int i) {
        return get(atomics, i);
    }

    public static int getOpaque(AtomicIntegerArray atomics, int i) {
        return get(atomics, i);
    }

    public static int getAcquire(AtomicIntegerArray atomics, int i) {
        return get(atomics, i);
    }

    public static void lazySet(AtomicIntegerArray atomics, int i, int value) {
        set(atomics, i, value);
    }

    public static void setPlain(AtomicIntegerArray atomics, int i, int value) {
        set(atomics, i, value);
    }

    public static void setOpaque(AtomicIntegerArray atomics, int i, int value) {
        set(atomics, i, value);
    }

    public static void setRelease(AtomicIntegerArray atomics, int i, int value) {
        set(atomics, i, value);
    }

    public static int getAndSet(AtomicIntegerArray atomics, int i, int value) {
        int old = get(atomics, i);
        set(atomics, i, value);
        return old;
    }

    public static int compareAndExchange(AtomicIntegerArray atomics, int i, int expected, int value) {
        int old = get(atomics, i);
        if (old == expected) {
            set(atomics, i, value);
        }
        return old;
    }

    public static boolean compareAndSet(AtomicIntegerArray atomics, int i, int expected, int value) {
        return compareAndExchange(atomics, i, expected, value) == expected;
    }

    public static boolean weakCompareAndSetPlain(AtomicIntegerArray atomics, int i, int expected, int value) {
        return compareAndSet(atomics, i, expected, value);
    }

    public static boolean weakCompareAndSetVolatile(AtomicIntegerArray atomics, int i, int expected, int value) {
        return compareAndSet(atomics, i, expected, value);
    }

    public static int getAndUpdate(AtomicIntegerArray atomics, int i, IntUnaryOperator function) {
        int old = get(atomics, i);
        set(atomics, i, function.applyAsInt(old));
        return old;
    }

    public static int updateAndGet(AtomicIntegerArray atomics, int i, IntUnaryOperator function) {
        int value = function.applyAsInt(get(atomics, i));
        set(atomics, i, value);
        return value;
    }

    public static int getAndAccumulate(AtomicIntegerArray atomics, int i, int operand, IntBinaryOperator function) {
        return getAndUpdate(atomics, i, old -> function.applyAsInt(old, operand));
    }

    public static int accumulateAndGet(AtomicIntegerArray atomics, int i, int operand, IntBinaryOperator function) {
        return updateAndGet(atomics, i, old -> function.applyAsInt(old, operand));
    }

    public static int getAndAdd(AtomicIntegerArray atomics, int i, int delta) {
        return getAndUpdate(atomics, i, old -> old + delta);
    }

    public static int addAndGet(AtomicIntegerArray atomics, int i, int delta) {
        return updateAndGet(atomics, i, old -> old + delta);
    }

    public static int getAndIncrement(AtomicIntegerArray atomics, int i) {
        return getAndAdd(atomics, i, 1);
    }

    public static int getAndDecrement(AtomicIntegerArray atomics, int i) {
        return getAndAdd(atomics, i, -1);
    }

    public static int incrementAndGet(AtomicIntegerArray atomics, int i) {
        return addAndGet(atomics, i, 1);
    }

    public static int decrementAndGet(AtomicIntegerArray atomics, int i) {
        return addAndGet(atomics, i, -1);
    }

    private static native int[] array(AtomicIntegerArray atomics);
}
