package dev.cortado.internal.compile;

import org.jspecify.annotations.Nullable;

/** Reflection through JNI, which needs no {@code --add-opens}. A null object means a static field. */
final class NativeAccess {
    private NativeAccess() {}

    static native long readBits(@Nullable Object object, Class<?> owner, String name, String descriptor);

    static native @Nullable Object readReference(
            @Nullable Object object, Class<?> owner, String name, String descriptor);

    /** Writes one field of each object: {@code bits} if it is primitive, or else {@code references} of its type. */
    static native void write(@Nullable Object[] objects, Class<?> owner, String name, String descriptor, long[] bits,
            @Nullable Object[] references);

    /** Returns objects on which no constructor has run. */
    static native Object[] allocate(Class<?> type, int count);

    /** Returns whether a class's initialiser has run to its end, without starting it or waiting for it. */
    static native boolean isInitialised(Class<?> type);

    /** Returns an exception on which only the constructor of {@link Throwable} has run. */
    static native Throwable newThrowable(Class<?> type, @Nullable String message);

    /** Calls the method by which a serializable lambda describes itself. */
    static native Object writeReplace(Object lambda);

    /** Returns a {@link Wire} list with the class, name and descriptor of each method that a class refers to. */
    static native byte[] methodReferences(Class<?> type);
}
