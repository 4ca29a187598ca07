package dev.cortado.internal.runtime.fallback;

import static java.util.Objects.requireNonNullElse;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuGraph;
import dev.cortado.GpuStream;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.GridWork;
import dev.cortado.internal.compile.Lambdas;
import dev.cortado.internal.compile.MathMode;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.ResidentHandle;
import dev.cortado.internal.runtime.memory.DeviceArray;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.ConcurrentModificationException;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the {@code GpuArray}s of work that the device is not going to run. */
public final class Captures {
    /** A search for the arrays that skipped work could have reached gives up after so many objects. */
    private static final int MAX_OBJECTS = 1_000_000;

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

    /** Returns those that the work captures, and those in captured objects' fields. */
    static Set<DeviceArray> of(Source source) {
        return search(source.roots(), 2, false);
    }

    /** Returns those that a stage may write, whose argument is never going to arrive. */
    public static Set<DeviceArray> writtenByStage(Object function) {
        Set<DeviceArray> written = compiledWrites(() -> Call.onPlaceholder(function));
        if (written == null) {
            // Static fields are found only by compiling.
            written = reachableFrom(List.of(function));
            written.addAll(requireNonNullElse(compiledWrites(() -> Call.of(function, null, MathMode.EXACT)), Set.of()));
        }
        return written;
    }

    /** Returns those that the work may write, or if it cannot be compiled, those that it can reach from its roots. */
    public static Set<DeviceArray> writtenBy(Supplier<@Nullable Call> compiler, List<?> roots) {
        Set<DeviceArray> written = compiledWrites(compiler);
        return written == null ? reachableFrom(roots) : written;
    }

    private static @Nullable Set<DeviceArray> compiledWrites(Supplier<@Nullable Call> compiler) {
        Call call;
        try {
            call = compiler.get();
        } catch (RuntimeException | LinkageError cannotBeCompiled) {
            return null;
        }
        if (call == null) {
            return null;
        }
        Set<DeviceArray> written = new HashSet<>();
        for (int at = 0; at < call.arrays().length; at++) {
            if (call.arrays()[at] instanceof DeviceArray array && call.program().mayWrite(at)) {
                written.add(array);
            }
        }
        return written;
    }

    /** Searches through fields, arrays and the JDK's collections. */
    private static Set<DeviceArray> reachableFrom(List<?> roots) {
        return search(roots, Integer.MAX_VALUE, true);
    }

    private static Set<DeviceArray> search(List<?> roots, int depth, boolean opensContainers) {
        Set<DeviceArray> found = new HashSet<>();
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        List<Object> level = new ArrayList<>();
        roots.forEach(root -> level.add(root instanceof GridWork work ? work.body() : root));
        for (int left = depth; left >= 0 && !level.isEmpty() && seen.size() < MAX_OBJECTS; left--) {
            List<Object> fresh = level.stream().filter(value -> mayHoldAny(value) && seen.add(value)).toList();
            level.clear();
            for (Object value : fresh) {
                if (value instanceof ResidentHandle handle) {
                    found.add((DeviceArray) handle.state());
                } else if (left > 0) {
                    addParts(value, opensContainers, level);
                }
            }
        }
        return found;
    }

    /** An executor or a future leads to every array that it has ever met, none of which the work can get from it. */
    private static boolean mayHoldAny(@Nullable Object value) {
        return value != null && Primitive.within(value.getClass()) == null && !(value instanceof GpuExecutor
                || value instanceof GpuStream || value instanceof GpuFuture || value instanceof GpuGraph);
    }

    private static void addParts(Object value, boolean opensContainers, List<Object> parts) {
        if (isClosedLambda(value)) {
            parts.addAll(serialForm(value));
        } else if (opensContainers && (value instanceof Object[] || value.getClass().getClassLoader() == null)) {
            Collection<?> elements = value instanceof Object[] array ? Arrays.asList(array)
                    : value instanceof Map<?, ?> map ? map.values()
                    : value instanceof Collection<?> collection ? collection : List.of();
            try {
                elements.stream().limit(MAX_OBJECTS).forEach(parts::add);
            } catch (ConcurrentModificationException e) {
                // The work could not have relied on it either.
            }
        }
        for (Field field : REFERENCES.get(value.getClass())) {
            try {
                parts.add(field.get(value));
            } catch (IllegalAccessException e) {
                throw new LinkageError(field + " was made accessible", e);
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
            // An array that is not found here is reserved when the work asks for it.
        }
    }
}
