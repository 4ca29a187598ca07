package dev.cortado.internal.runtime.fallback;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuGraph;
import dev.cortado.GpuResidency;
import dev.cortado.GpuStream;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.FieldAccess;
import dev.cortado.internal.compile.KeptData;
import dev.cortado.internal.compile.Lambdas;
import dev.cortado.internal.compile.Mirror;
import dev.cortado.internal.compile.Mirrors;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.Resident;
import dev.cortado.internal.compile.ResidentHandle;
import dev.cortado.internal.compile.Selection;
import dev.cortado.internal.compile.StaticReach;
import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.KeptArray;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Task;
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
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the {@code GpuArray}s of work that the device is not going to run. */
public final class Captures {
    private static final ClassValue<List<Field>> REFERENCES = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            for (Class<?> at = type; at != null && hasPartsInFields(at); at = at.getSuperclass()) {
                addReferences(at, fields);
            }
            return fields;
        }
    };

    private Captures() {}

    /** Returns those that the work captures, and those in captured objects' fields. */
    static Set<DeviceArray> of(Source source) {
        return search(source.roots(), 2, null);
    }

    /**
     * Has the arrays that work would have written report, in order with their other uses, that it is not going to run.
     * Where {@code compiler} throws or gives null, those are all that the work could reach from {@code roots} or
     * through a static field.
     */
    public static void reportSkipped(Supplier<@Nullable Call> compiler, List<?> roots, Failure failure) {
        long time = Failure.now();
        if (failure.wasDeliveredBy(time)) {
            return;
        }
        Set<Object> written = compiledWrites(compiler);
        if (written == null) {
            written = new HashSet<>(search(roots, Integer.MAX_VALUE, new StaticReach()));
            for (KeptData data : Mirrors.isEmpty() ? Set.<KeptData>of() : Selection.reachedFrom(roots).data()) {
                written.addAll(data.mirrors);
            }
        }
        for (Object target : written) {
            if (target instanceof DeviceArray array) {
                Task.of(array.queue, true, () -> array.resolve().skipped(failure, time)).schedule();
            } else {
                KeptArray.of((Mirror) target).skipped(failure, time);
            }
        }
    }

    /** Returns device arrays and mirrors. */
    private static @Nullable Set<Object> compiledWrites(Supplier<@Nullable Call> compiler) {
        Call call;
        try {
            call = compiler.get();
        } catch (RuntimeException | LinkageError cannotBeCompiled) {
            return null;
        }
        if (call == null) {
            return null;
        }
        Set<Object> written = new HashSet<>();
        for (int at = 0; at < call.arrays().length; at++) {
            if (call.arrays()[at] instanceof Resident array && call.program().mayWrite(at)) {
                written.add(array instanceof Mirror.Part part ? part.mirror() : array);
            }
        }
        return written;
    }

    /** With {@code statics}, the search also goes through static fields, arrays and the JDK's containers. */
    private static Set<DeviceArray> search(List<?> roots, int depth, @Nullable StaticReach statics) {
        Set<DeviceArray> found = new HashSet<>();
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        List<@Nullable Object> level = new ArrayList<>(roots);
        for (int left = depth; left >= 0 && !level.isEmpty(); left--) {
            List<Object> fresh = level.stream().filter(value -> mayHoldAny(value) && seen.add(value)).toList();
            level.clear();
            for (Object value : fresh) {
                if (value instanceof ResidentHandle handle) {
                    found.add((DeviceArray) handle.state());
                } else if (left > 0) {
                    addFields(value, level);
                    if (statics != null) {
                        addElements(value, level);
                        level.addAll(statics.add(value));
                    }
                }
            }
        }
        return found;
    }

    /** An executor or a future leads to every array that it has ever met, none of which the work can get from it. */
    private static boolean mayHoldAny(@Nullable Object value) {
        return value != null && Primitive.within(value.getClass()) == null && !(value instanceof GpuExecutor
                || value instanceof GpuStream || value instanceof GpuFuture || value instanceof GpuGraph
                || value instanceof GpuResidency);
    }

    /** The JDK's own fields lead to threads and class loaders, and so to everything. */
    private static boolean hasPartsInFields(Class<?> type) {
        return type.getClassLoader() != null || Lambdas.isLambda(type);
    }

    private static void addFields(Object value, List<@Nullable Object> parts) {
        if (isClosedLambda(value)) {
            parts.addAll(serialForm(value));
        } else {
            REFERENCES.get(value.getClass()).forEach(field -> parts.add(FieldAccess.readIfPossible(field, value)));
        }
    }

    private static void addElements(Object value, List<@Nullable Object> parts) {
        // The application's own collections may compute their elements, and are searched by their fields instead.
        boolean isOfJdk = value.getClass().getClassLoader() == null;
        try {
            if (value instanceof Object[] array) {
                parts.addAll(Arrays.asList(array));
            } else if (value instanceof Collection<?> collection && isOfJdk) {
                parts.addAll(collection);
            } else if (value instanceof Map<?, ?> map && isOfJdk) {
                parts.addAll(map.keySet());
                parts.addAll(map.values());
            } else if (value instanceof Optional<?> optional) {
                optional.ifPresent(parts::add);
            } else if (value instanceof AtomicReference<?> reference) {
                parts.add(reference.get());
            }
        } catch (RuntimeException changingMeanwhile) {
            // The work could not have relied on it either.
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
                if (!Modifier.isStatic(field.getModifiers()) && !field.getType().isPrimitive()) {
                    fields.add(field);
                }
            }
        } catch (LinkageError fieldOfAMissingType) {
            // An array that is not found here is reserved when the work asks for it.
        }
    }
}
