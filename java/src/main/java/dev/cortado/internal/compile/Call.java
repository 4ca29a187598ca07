package dev.cortado.internal.compile;

import java.lang.reflect.Method;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** One submission's program and argument values. */
public final class Call {
    private Call() {}

    public static Call of(Object lambda) {
        throw new UnsupportedOperationException();
    }

    public static Call of(Method staticMethod, @Nullable Object[] args) {
        throw new UnsupportedOperationException();
    }

    public static Call of(Object function, @Nullable Object argument) {
        throw new UnsupportedOperationException();
    }

    public static Call then(Call previous, Object function) {
        throw new UnsupportedOperationException();
    }

    public Program program() {
        throw new UnsupportedOperationException();
    }

    public boolean compiledNow() {
        throw new UnsupportedOperationException();
    }

    public long[] scalars() {
        throw new UnsupportedOperationException();
    }

    public int @Nullable [] scalarSources() {
        throw new UnsupportedOperationException();
    }

    public @Nullable Object[] arrays() {
        throw new UnsupportedOperationException();
    }

    public boolean returnsArray() {
        throw new UnsupportedOperationException();
    }

    public Class<?> resultArrayType() {
        throw new UnsupportedOperationException();
    }

    public @Nullable Object result(long[] scalars, IntFunction<@Nullable Object> resultArray) {
        throw new UnsupportedOperationException();
    }
}
