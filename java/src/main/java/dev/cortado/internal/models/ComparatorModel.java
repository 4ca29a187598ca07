package dev.cortado.internal.models;

import java.util.Comparator;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;

/** The comparators that order by a key. */
final class ComparatorModel {
    private ComparatorModel() {}

    public static <T> Comparator<T> comparingInt(ToIntFunction<? super T> key) {
        Objects.requireNonNull(key);
        return new KeyOrder<>(key::applyAsInt, false);
    }

    public static <T> Comparator<T> comparingLong(ToLongFunction<? super T> key) {
        Objects.requireNonNull(key);
        return new KeyOrder<>(key::applyAsLong, false);
    }

    public static <T> Comparator<T> comparingDouble(ToDoubleFunction<? super T> key) {
        Objects.requireNonNull(key);
        return new KeyOrder<>(key::applyAsDouble, false);
    }

    public static <T> Comparator<T> comparing(Function<? super T, ?> key) {
        return new KeyOrder<>(Objects.requireNonNull(key), false);
    }

    public static <T> Comparator<T> naturalOrder() {
        return new KeyOrder<>(element -> element, false);
    }

    public static <T> Comparator<T> reverseOrder() {
        return new KeyOrder<>(element -> element, true);
    }
}
