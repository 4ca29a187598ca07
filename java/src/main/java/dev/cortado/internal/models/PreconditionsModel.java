package dev.cortado.internal.models;

import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The range checks that throw an exception of their caller's choice, as byte views and strings do. */
final class PreconditionsModel {
    private PreconditionsModel() {}

    public static RuntimeException outOfBounds(
            @Nullable BiFunction<String, List<Number>, RuntimeException> formatter, String check, Number[] arguments) {
        return formatter == null
                ? outOfBounds("jdk/internal/util/Preconditions", null, check, arguments)
                : formatter.apply(check, Arrays.asList(arguments));
    }

    private static native RuntimeException outOfBounds(
            String owner, @Nullable BiFunction<?, ?, ?> formatter, String check, Number[] arguments);
}
