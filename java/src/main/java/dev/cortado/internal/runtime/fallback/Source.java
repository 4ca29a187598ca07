package dev.cortado.internal.runtime.fallback;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuArray;
import dev.cortado.GpuFunction;
import dev.cortado.GpuRunnable;
import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.GridWork;
import dev.cortado.internal.compile.MathMode;
import dev.cortado.internal.compile.Refusal;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Work as the application gave it: it can be compiled, or run as it is. */
public final class Source {
    private static final @Nullable Object[] NO_ARGUMENTS = {};

    /** A lambda, a static {@link Method} or a {@link Call}. */
    private final Object code;

    private final @Nullable Object[] arguments;

    /** Tells a supplier from a runnable, since one object can be both. */
    private final boolean hasResult;

    private Source(Object code, @Nullable Object[] arguments, boolean hasResult) {
        this.code = code;
        this.arguments = arguments;
        this.hasResult = hasResult;
    }

    public static Source supplied(GpuSupplier<?> work) {
        return new Source(work, NO_ARGUMENTS, true);
    }

    public static Source run(GpuRunnable work) {
        return new Source(work, NO_ARGUMENTS, false);
    }

    /** A function of a value that is on the host. */
    public static <T> Source applied(GpuFunction<T, ?> function, T argument) {
        return new Source(function, new Object[] {argument}, true);
    }

    /** A static method, in whose arguments a {@code GpuArray} may stand for an array. */
    public static Source invoked(Method method, @Nullable Object[] arguments) {
        if (!Modifier.isStatic(method.getModifiers())) {
            throw new IllegalArgumentException(method + " is not static");
        }
        return new Source(method, arguments.clone(), true);
    }

    /**
     * Work that cannot run on the JVM, for an executor that has no fallback. If it writes to objects, its result is the
     * {@code Changes}, which are the caller's to make.
     */
    public static Source compiled(Call call) {
        return new Source(call, NO_ARGUMENTS, true);
    }

    public boolean isCompiled() {
        return code instanceof Call;
    }

    /** Returns the program and the values that it is to run on, or throws a {@link Refusal}. */
    public Call compile(MathMode math) {
        if (code instanceof Method method) {
            return Call.of(method, arguments, math);
        }
        if (code instanceof Call call) {
            return call;
        }
        return arguments.length == 0 ? Call.of(code, math) : Call.of(code, arguments[0], math);
    }

    /** As {@link #compile}, only to learn which arrays the work uses, which is the same in every mode. */
    public Call compileInAnyMode() {
        return compile(MathMode.EXACT);
    }

    /** Returns the objects that the work starts from, to find its arrays without the compiler. */
    public List<?> roots() {
        List<@Nullable Object> roots = new ArrayList<>(Arrays.asList(arguments));
        roots.add(code instanceof GridWork work ? work.body() : code);
        return roots;
    }

    /** Runs the work on this thread, and throws whatever it does. */
    @SuppressWarnings("unchecked")
    @Nullable Object runOnJvm() throws Throwable {
        if (code instanceof Method method) {
            return invoke(method);
        }
        if (!hasResult) {
            ((GpuRunnable) code).run();
            return null;
        }
        return arguments.length == 0
                ? ((GpuSupplier<?>) code).get()
                : ((GpuFunction<@Nullable Object, ?>) code).apply(arguments[0]);
    }

    private @Nullable Object invoke(Method method) throws Throwable {
        @Nullable Object[] values = arguments.clone();
        Class<?>[] types = method.getParameterTypes();
        for (int i = 0; i < Math.min(values.length, types.length); i++) {
            if (values[i] instanceof GpuArray<?> array && types[i].isArray()) {
                values[i] = array.array();
            }
        }
        // A copy, so that the caller's own Method is not made accessible.
        Method callable = method.getDeclaringClass().getDeclaredMethod(method.getName(), types);
        callable.trySetAccessible();
        try {
            return callable.invoke(null, values);
        } catch (InvocationTargetException e) {
            throw requireNonNull(e.getCause());
        }
    }
}
