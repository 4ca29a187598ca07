package dev.cortado.internal.compile;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuException.Reason;
import dev.cortado.internal.Failures;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** Checks and converts arguments as {@link Method#invoke} does, with a {@link GpuArray} allowed for an array. */
final class MethodArguments {
    private MethodArguments() {}

    static @Nullable Object[] convert(Method method, @Nullable Object[] arguments) {
        Class<?>[] types = method.getParameterTypes();
        if (types.length != arguments.length) {
            throw rejection(method,
                    title(method) + " takes " + types.length + " arguments, and was given " + arguments.length);
        }
        @Nullable Object[] converted = new Object[types.length];
        for (int at = 0; at < types.length; at++) {
            Object argument = arguments[at];
            if (types[at].isArray() && argument instanceof GpuArray<?> array) {
                argument = ResidentHandle.of(array);
            }
            if (types[at].isPrimitive()) {
                converted[at] = widen(method, at, argument);
            } else if (argument == null || types[at].isAssignableFrom(Pending.classOf(argument))) {
                converted[at] = argument;
            } else {
                throw mismatch(method, at, argument);
            }
        }
        return converted;
    }

    private static Object widen(Method method, int at, @Nullable Object argument) {
        Object holder = Array.newInstance(method.getParameterTypes()[at], 1);
        try {
            Array.set(holder, 0, argument);
        } catch (IllegalArgumentException e) {
            throw mismatch(method, at, argument);
        }
        return Array.get(holder, 0);
    }

    private static GpuException mismatch(Method method, int at, @Nullable Object argument) {
        String found = argument == null ? "null" : Pending.classOf(argument).getSimpleName();
        return rejection(method, "argument " + (at + 1) + " of " + title(method) + " must be "
                + method.getParameterTypes()[at].getSimpleName() + ", and is " + found);
    }

    /** Not a {@link Refusal}, since the JVM could not make this call either. */
    private static GpuException rejection(Method method, String message) {
        return Failures.of(Kind.REJECTED, message, Reason.TYPE_MISMATCH, title(method), null);
    }

    private static String title(Method method) {
        return method.getDeclaringClass().getSimpleName() + "." + method.getName();
    }
}
