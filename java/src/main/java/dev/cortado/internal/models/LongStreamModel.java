package dev.cortado.internal.models;

import java.util.Objects;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** The sources of {@link LongPipeline}s. */
final class LongStreamModel {
    private LongStreamModel() {}

    public static LongStream range(long from, long until) {
        return new LongPipeline(Flow.of(new Source.Longs(from, until)));
    }

    public static LongStream rangeClosed(long from, long last) {
        // A loop up to and including the greatest value would never end, and that bound is the more common.
        if (from == Long.MIN_VALUE) {
            throw Translation.unsupported("from Long.MIN_VALUE");
        }
        return new LongPipeline(Flow.of(new Source.Longs(from - 1, last)).convert(before -> before + 1));
    }

    public static LongStream empty() {
        return new LongPipeline(Flow.sequence(Source.EXACT, 0, sink -> {}));
    }

    public static LongStream of(long element) {
        return new LongPipeline(Flow.sequence(Source.EXACT, 1, sink -> sink.accept(element)));
    }

    public static LongStream concat(LongStream first, LongStream second) {
        return new LongPipeline(Flow.concat(Pipeline.<Long>flowOf(first), Pipeline.<Long>flowOf(second)));
    }

    public static LongStream generate(LongSupplier supplier) {
        Objects.requireNonNull(supplier);
        return new LongPipeline(Flow.of(new Source.Endless()).map(position -> supplier.getAsLong()));
    }

    public static LongStream iterate(long seed, LongUnaryOperator next) {
        Objects.requireNonNull(next);
        Source<Long> source = new Source.Iterated<>(seed, next::applyAsLong, Source.UNKNOWN, Long.MAX_VALUE);
        return new LongPipeline(Flow.of(source));
    }

    public static LongStream iterate(long seed, LongPredicate goesOn, LongUnaryOperator next) {
        Objects.requireNonNull(next);
        Objects.requireNonNull(goesOn);
        return new LongPipeline(Flow.sequence(Source.UNKNOWN, Long.MAX_VALUE, sink -> {
            for (long element = seed; goesOn.test(element); element = next.applyAsLong(element)) {
                sink.accept(element);
            }
        }));
    }
}
