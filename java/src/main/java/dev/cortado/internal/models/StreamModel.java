package dev.cortado.internal.models;

import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sources of {@link ObjectPipeline}s. */
final class StreamModel {
    private StreamModel() {}

    public static <T> Stream<T> empty() {
        return new ObjectPipeline<>(Flow.sequence(Source.EXACT, 0, sink -> {}));
    }

    public static <T> Stream<T> of(T element) {
        return new ObjectPipeline<>(Flow.sequence(Source.EXACT, 1, sink -> sink.accept(element)));
    }

    public static <T> Stream<T> ofNullable(@Nullable T element) {
        return element == null ? empty() : of(element);
    }

    public static <T> Stream<T> concat(Stream<? extends T> first, Stream<? extends T> second) {
        return new ObjectPipeline<>(Flow.concat(Pipeline.<T>flowOf(first), Pipeline.<T>flowOf(second)));
    }

    public static <T> Stream<T> generate(Supplier<? extends T> supplier) {
        Objects.requireNonNull(supplier);
        return new ObjectPipeline<>(Flow.of(new Source.Endless()).map(position -> supplier.get()));
    }

    public static <T> Stream<T> iterate(T seed, UnaryOperator<T> next) {
        Objects.requireNonNull(next);
        Source<T> source = new Source.Iterated<>(seed, next, Source.UNKNOWN, Long.MAX_VALUE);
        return new ObjectPipeline<>(Flow.of(source));
    }

    public static <T> Stream<T> iterate(T seed, Predicate<? super T> goesOn, UnaryOperator<T> next) {
        Objects.requireNonNull(next);
        Objects.requireNonNull(goesOn);
        return new ObjectPipeline<>(Flow.sequence(Source.UNKNOWN, Long.MAX_VALUE, sink -> {
            for (T element = seed; goesOn.test(element); element = next.apply(element)) {
                sink.accept(element);
            }
        }));
    }
}
