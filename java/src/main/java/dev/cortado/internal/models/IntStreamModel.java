package dev.cortado.internal.models;

import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.function.IntSupplier;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** The sources of {@link IntPipeline}s. */
final class IntStreamModel {
    private IntStreamModel() {}

    public static IntStream range(int from, int until) {
        return new IntPipeline(Flow.range(from, until));
    }

    public static IntStream rangeClosed(int from, int last) {
        // A loop up to and including the greatest value would never end, and that bound is the more common.
        if (from == Integer.MIN_VALUE) {
            throw Translation.unsupported("from Integer.MIN_VALUE");
        }
        return new IntPipeline(Flow.range(from - 1, last).convert(before -> before + 1));
    }

    public static IntStream empty() {
        return new IntPipeline(Flow.sequence(Source.EXACT, 0, sink -> {}));
    }

    public static IntStream of(int element) {
        return new IntPipeline(Flow.sequence(Source.EXACT, 1, sink -> sink.accept(element)));
    }

    public static IntStream concat(IntStream first, IntStream second) {
        return new IntPipeline(Flow.concat(Pipeline.<Integer>flowOf(first), Pipeline.<Integer>flowOf(second)));
    }

    public static IntStream generate(IntSupplier supplier) {
        Objects.requireNonNull(supplier);
        return new IntPipeline(Flow.of(new Source.Endless()).map(position -> supplier.getAsInt()));
    }

    public static IntStream iterate(int seed, IntUnaryOperator next) {
        Objects.requireNonNull(next);
        Source<Integer> source = new Source.Iterated<>(seed, next::applyAsInt, Source.UNKNOWN, Long.MAX_VALUE);
        return new IntPipeline(Flow.of(source));
    }

    public static IntStream iterate(int seed, IntPredicate goesOn, IntUnaryOperator next) {
        Objects.requireNonNull(next);
        Objects.requireNonNull(goesOn);
        return new IntPipeline(Flow.sequence(Source.UNKNOWN, Long.MAX_VALUE, sink -> {
            for (int element = seed; goesOn.test(element); element = next.applyAsInt(element)) {
                sink.accept(element);
            }
        }));
    }
}
