package dev.cortado.internal.models;

import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The range checks that throw an exception of their caller's choice, as byte views and strings do. */
final class PreconditionsModel {
    private PreconditionsModel() {}

    public static RuntimeException outOfBounds(@Nullable BiFunction<?, ?, ?> formatter, String check, Number[] arguments) {
        return formatter == null
                ? outOfBounds("jdk/internal/util/Preconditions", null, check, arguments)
                : valF(formatter).apply(Translation.outOfBoundsMessage(check, arguments));
    }

    private static native RuntimeException outOfBounds(
            String owner, @Nullable BiFunction<?, ?, ?> formatter, String check, Number[] arguments);

    /** The constructor that a formatter has captured. */
    private static native Function<String, RuntimeException> valF(Object formatter);
}
