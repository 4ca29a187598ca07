package dev.cortado.internal.models;

import java.util.concurrent.atomic.AtomicBoolean;

/** Plain updates, which the scheduler makes reductions of as it does of any others. */
final class AtomicBooleanModel {
    private AtomicBooleanModel() {}

    public static boolean get(AtomicBoolean atomic) {
        return value(atomic) != 0;
    }

    public static void set(AtomicBoolean atomic, boolean value) {
        value(atomic, value ? 1 : 0);
    }

    public static boolean getPlain(AtomicBoolean atomic) {
        return get(atomic);
    }

    public static boolean getOpaque(AtomicBoolean atomic) {
        return get(atomic);
    }

    public static boolean getAcquire(AtomicBoolean atomic) {
        return get(atomic);
    }

    public static void lazySet(AtomicBoolean atomic, boolean value) {
        set(atomic, value);
    }

    public static void setPlain(AtomicBoolean atomic, boolean value) {
        set(atomic, value);
    }

    public static void setOpaque(AtomicBoolean atomic, boolean value) {
        set(atomic, value);
    }

    public static void setRelease(AtomicBoolean atomic, boolean value) {
        set(atomic, value);
    }

    public static boolean getAndSet(AtomicBoolean atomic, boolean value) {
        boolean old = get(atomic);
        set(atomic, value);
        return old;
    }

    public static boolean compareAndExchange(AtomicBoolean atomic, boolean expected, boolean value) {
        boolean old = get(atomic);
        if (old == expected) {
            set(atomic, value);
        }
        return old;
    }

    public static boolean compareAndSet(AtomicBoolean atomic, boolean expected, boolean value) {
        return compareAndExchange(atomic, expected, value) == expected;
    }

    public static boolean weakCompareAndSetPlain(AtomicBoolean atomic, boolean expected, boolean value) {
        return compareAndSet(atomic, expected, value);
    }

    public static boolean weakCompareAndSetVolatile(AtomicBoolean atomic, boolean expected, boolean value) {
        return compareAndSet(atomic, expected, value);
    }

    private static native int value(AtomicBoolean atomic);

    private static native void value(AtomicBoolean atomic, int value);
}
