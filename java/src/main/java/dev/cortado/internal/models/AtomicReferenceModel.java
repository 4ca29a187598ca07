package dev.cortado.internal.models;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/** Plain updates of a reference. */
final class AtomicReferenceModel {
    private AtomicReferenceModel() {}

    public static <T> T getAndSet(AtomicReference<T> atomic, T value) {
        return getAndUpdate(atomic, old -> value);
    }

    public static <T> boolean compareAndSet(AtomicReference<T> atomic, T expected, T value) {
        if (value(atomic) != expected) {
            return false;
        }
        value(atomic, value);
        return true;
    }

    public static <T> T getAndUpdate(AtomicReference<T> atomic, UnaryOperator<T> function) {
        T old = value(atomic);
        value(atomic, function.apply(old));
        return old;
    }

    public static <T> T updateAndGet(AtomicReference<T> atomic, UnaryOperator<T> function) {
        T value = function.apply(value(atomic));
        value(atomic, value);
        return value;
    }

    public static <T> T getAndAccumulate(AtomicReference<T> atomic, T operand, BinaryOperator<T> function) {
        return getAndUpdate(atomic, old -> function.apply(old, operand));
    }

    public static <T> T accumulateAndGet(AtomicReference<T> atomic, T operand, BinaryOperator<T> function) {
        return updateAndGet(atomic, old -> function.apply(old, operand));
    }

    private static native <T> T value(AtomicReference<T> atomic);

    private static native <T> void value(AtomicReference<T> atomic, T value);
}
