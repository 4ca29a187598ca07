package dev.cortado.internal.runtime;

import dev.cortado.internal.compile.GridWork;
import dev.cortado.internal.compile.Lambdas;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds, without the compiler, the {@code GpuArray}s that work captures, and those in captured objects' fields. */
final class Captures {
    private static final ClassValue<List<Field>> REFERENCES = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            for (Class<?> at = type; at != null && at.getClassLoader() != null; at = at.getSuperclass()) {
                addReferences(at, fields);
            }
            return fields;
        }
    };

    private Captures() {}

    static Set<DeviceArray> of(Source source) {
        Set<DeviceArray> found = new HashSet<>();
        for (Object root : source.roots()) {
            search(root instanceof GridWork work ? work.body() : root, 2, found);
        }
        return found;
    }

    private static void search(@Nullable Object value, int depth, Set<DeviceArray> found) {
        if (value instanceof ArrayHandle<?> handle) {
            found.add(handle.state());
        } else if (value != null && depth > 0) {
            if (isClosedLambda(value)) {
                serialForm(value).forEach(captured -> search(captured, depth - 1, found));
            }
            for (Field field : REFERENCES.get(value.getClass())) {
                try {
                    search(field.get(value), depth - 1, found);
                } catch (IllegalAccessException e) {
                    throw new LinkageError(field + " was made accessible", e);
                }
            }
        }
    }

    private static boolean isClosedLambda(Object value) {
        Class<?> type = value.getClass();
        return value instanceof Serializable && Lambdas.isLambda(type)
                && !type.getModule().isOpen(type.getPackageName(), Captures.class.getModule());
    }

    /** Serialization shows what a lambda captures even in a module that opens nothing, and needs no native library. */
    private static List<Object> serialForm(Object lambda) {
        List<Object> captured = new ArrayList<>();
        try (ObjectOutputStream out = new ObjectOutputStream(OutputStream.nullOutputStream()) {
            {
                enableReplaceObject(true);
            }

            @Override
            protected @Nullable Object replaceObject(Object form) {
                if (form instanceof SerializedLambda parts) {
                    IntStream.range(0, parts.getCapturedArgCount()).forEach(i -> captured.add(parts.getCapturedArg(i)));
                }
                return null;
            }
        }) {
            out.writeObject(lambda);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return captured;
    }

    private static void addReferences(Class<?> owner, List<Field> fields) {
        try {
            for (Field field : owner.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && !field.getType().isPrimitive()
                        && field.trySetAccessible()) {
                    fields.add(field);
                }
            }
        } catch (LinkageError fieldOfAMissingType) {
            // An array that is not found here takes its turn when the work asks for it.
        }
    }
}
