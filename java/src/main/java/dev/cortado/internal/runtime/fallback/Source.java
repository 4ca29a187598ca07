package dev.cortado.internal.runtime.fallback;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuArray;
import dev.cortado.GpuFunction;
import dev.cortado.GpuRunnable;
import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.MathMode;
import dev.cortado.internal.compile.Refusal;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Work as the user gave it: it can be compiled, or run as it is. */
public interface Source {
    /**
     * Returns the program and the values that it is to run on.
     *
     * @throws Refusal if the work cannot run on a device
     */
    Call compile(MathMode math);

    /** As {@link #compile}, only to learn which arrays the work uses, which is the same in every mode. */
    default Call compileInAnyMode() {
        return compile(MathMode.EXACT);
    }

    /** Runs the work on this thread, and throws whatever it does. */
    @Nullable Object runOnJvm() throws Throwable;

    /** Returns the objects that the work starts from, to find its arrays without the compiler. */
    List<?> roots();

    /** A lambda with a result. */
    record Supplied(GpuSupplier<?> work) implements Source {
        @Override
        public Call compile(MathMode math) {
            return Call.of(work, math);
        }

        @Override
        public @Nullable Object runOnJvm() {
            return work.get();
        }

        @Override
        public List<?> roots() {
            return List.of(work);
        }
    }

    /** A lambda without one. */
    record Run(GpuRunnable work) implements Source {
        @Override
        public Call compile(MathMode math) {
            return Call.of(work, math);
        }

        @Override
        public @Nullable Object runOnJvm() {
            work.run();
            return null;
        }

        @Override
        public List<?> roots() {
            return List.of(work);
        }
    }

    /** A function of a value that is on the host. */
    record Applied<T>(GpuFunction<T, ?> function, T argument) implements Source {
        @Override
        public Call compile(MathMode math) {
            return Call.of(function, argument, math);
        }

        @Override
        public @Nullable Object runOnJvm() {
            return function.apply(argument);
        }

        @Override
        public List<?> roots() {
            return Arrays.asList(function, argument);
        }
    }

    /** A static method, in whose arguments a {@code GpuArray} may stand for an array. */
    final class Invoked implements Source {
        private final Method method;
        private final @Nullable Object[] args;

        /** Takes a copy of {@code args}. */
        public Invoked(Method method, @Nullable Object[] args) {
            if (!Modifier.isStatic(method.getModifiers())) {
                throw new IllegalArgumentException(method + " is not static");
            }
            this.method = method;
            this.args = args.clone();
        }

        @Override
        public Call compile(MathMode math) {
            return Call.of(method, args, math);
        }

        @Override
        public List<?> roots() {
            return Arrays.asList(args);
        }

        @Override
        public @Nullable Object runOnJvm() throws Throwable {
            @Nullable Object[] values = args.clone();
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
}
