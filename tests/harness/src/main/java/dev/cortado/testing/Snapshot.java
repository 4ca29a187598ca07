package dev.cortado.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A copy of every value reachable from some objects, each under its path, such as {@code work.arg$1[2]}. */
final class Snapshot {
    private final Map<String, Object> values = new LinkedHashMap<>();
    private final Map<Object, String> firstPaths = new IdentityHashMap<>();
    private final List<Runnable> restorers = new ArrayList<>();

    static Snapshot of(String name, Object root) {
        return new Snapshot().and(name, root);
    }

    /** Adds what {@code value} reaches. */
    Snapshot and(String path, Object value) {
        Object memory = value == null ? null : Contents.behind(value);
        if (memory instanceof Buffer buffer) {
            addBuffer(path, buffer);
        } else if (memory != null) {
            and(path + ".array()", memory);
        } else if (value == null || (isOpaque(value.getClass()) && !(value instanceof List))) {
            values.put(path, value);
        } else if (firstPaths.putIfAbsent(value, path) != null) {
            values.put(path, "the same object as " + firstPaths.get(value));
        } else if (value.getClass().isArray()) {
            addArray(path, value);
        } else if (value instanceof List<?> list) {
            addList(path, list);
        } else {
            addFields(path, value);
        }
        return this;
    }

    /** Puts the copied values back into the arrays and fields that they came from. */
    void restore() {
        restorers.forEach(Runnable::run);
    }

    /** Floats compare by their bits, all NaNs as one, or else within the relative {@code tolerance}. */
    void requireEqual(Snapshot actual, double tolerance) {
        values.forEach((path, value) -> requireEqual(path, value, actual.values.get(path), tolerance));
        assertEquals(values.keySet(), actual.values.keySet());
    }

    private static boolean isOpaque(Class<?> type) {
        return !type.isArray() && (type.isEnum() || type.getModule().isNamed());
    }

    private void addArray(String path, Object array) {
        int length = Array.getLength(array);
        Object copy = Array.newInstance(array.getClass().getComponentType(), length);
        System.arraycopy(array, 0, copy, 0, length);
        restorers.add(() -> System.arraycopy(copy, 0, array, 0, length));
        if (array instanceof Object[] elements) {
            values.put(path, array.getClass().getSimpleName() + " of length " + length);
            for (int i = 0; i < length; i++) {
                and(path + "[" + i + "]", elements[i]);
            }
        } else {
            values.put(path, copy);
        }
    }

    private void addBuffer(String path, Buffer buffer) {
        int position = buffer.position();
        int limit = buffer.limit();
        Object elements = Contents.of(buffer);
        values.put(path, elements);
        values.put(path + ".position()", position);
        values.put(path + ".limit()", limit);
        restorers.add(() -> Contents.restore(buffer.limit(limit).position(position), elements));
    }

    private <T> void addList(String path, List<T> list) {
        List<T> copy = new ArrayList<>(list);
        restorers.add(() -> {
            if (list instanceof ArrayList) {
                list.clear();
                list.addAll(copy);
            }
            for (int i = 0; i < copy.size(); i++) {
                if (list.get(i) != copy.get(i)) {
                    list.set(i, copy.get(i));
                }
            }
        });
        values.put(path, "a list of size " + copy.size());
        for (int i = 0; i < copy.size(); i++) {
            and(path + ".get(" + i + ")", copy.get(i));
        }
    }

    private void addFields(String path, Object object) {
        values.put(path, object.getClass());
        for (Class<?> type = object.getClass(); !isOpaque(type); type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && type != DeviceTest.class) {
                    addField(path + "." + field.getName(), object, field);
                }
            }
        }
    }

    private void addField(String path, Object object, Field field) {
        field.setAccessible(true);
        Object value = read(field, object);
        if (!Modifier.isFinal(field.getModifiers())) {
            restorers.add(() -> write(field, object, value));
        }
        and(path, value);
    }

    private static Object read(Field field, Object object) {
        try {
            return field.get(object);
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }

    private static void write(Field field, Object object, Object value) {
        try {
            field.set(object, value);
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }

    private static void requireEqual(String path, Object expected, Object actual, double tolerance) {
        if (Objects.deepEquals(expected, actual)) {
            return;
        }
        if (expected != null && actual != null && expected.getClass() == actual.getClass()) {
            if (expected.getClass().isArray()) {
                assertEquals(Array.getLength(expected), Array.getLength(actual), path + ".length");
                for (int i = 0; i < Array.getLength(expected); i++) {
                    requireEqual(path + "[" + i + "]", Array.get(expected, i), Array.get(actual, i), tolerance);
                }
                return;
            }
            if (tolerance > 0 && (expected instanceof Float || expected instanceof Double)) {
                double wanted = ((Number) expected).doubleValue();
                double error = Math.abs(wanted - ((Number) actual).doubleValue());
                if (Double.isFinite(wanted) && error <= tolerance * Math.abs(wanted)) {
                    return;
                }
            }
        }
        fail(path + ": expected " + expected + ", got " + actual);
    }
}
