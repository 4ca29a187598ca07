package dev.cortado.testing;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.nio.Buffer;
import java.util.Optional;

/** Copies the elements of any buffer, and finds the buffer or array behind a memory segment. */
final class Contents {
    private Contents() {}

    /** Returns a buffer or an array, or null for anything but a buffer or a segment that can be read. */
    static Object behind(Object value) {
        if (!value.getClass().getName().contains("MemorySegmentImpl")) {
            return value instanceof Buffer ? value : null;
        }
        try {
            Class<?> segment = Class.forName("java.lang.foreign.MemorySegment");
            return (Boolean) segment.getMethod("isNative").invoke(value)
                    ? segment.getMethod("asByteBuffer").invoke(value)
                    : ((Optional<?>) segment.getMethod("heapBase").invoke(value)).orElse(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** Returns an array of all the elements, whatever the position and the limit. */
    static Object of(Buffer buffer) {
        Object elements = Array.newInstance(method(buffer, "get").getReturnType(), buffer.capacity());
        transfer(buffer, "get", elements);
        return elements;
    }

    static void restore(Buffer buffer, Object elements) {
        if (!buffer.isReadOnly()) {
            transfer(buffer, "put", elements);
        }
    }

    private static void transfer(Buffer buffer, String name, Object elements) {
        try {
            method(buffer, name, elements.getClass()).invoke(buffer.duplicate().clear(), elements);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private static Method method(Buffer buffer, String name, Class<?>... parameters) {
        Class<?> type = buffer.getClass();
        while (type.getSuperclass() != Buffer.class) {
            type = type.getSuperclass();
        }
        try {
            return type.getMethod(name, parameters);
        } catch (NoSuchMethodException e) {
            throw new AssertionError(e);
        }
    }
}
