package dev.cortado.internal.models;

import java.util.Objects;
import java.util.function.DoublePredicate;
import java.util.function.DoubleSupplier;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;

/** The sources of {@link DoublePipeline}s. */
final class DoubleStreamModel {
    private DoubleStreamModel() {}

    public static DoubleStream empty() {
        return new DoublePipeline(Flow.sequence(Source.EXACT, 0, sink -> {}));
    }

    public static DoubleStream of(double element) {
        return new DoublePipeline(Flow.sequence(Source.EXACT, 1, sink -> sink.accept(element)));
    }

    public static DoubleStream concat(DoubleStream first, DoubleStream second) {
        return new DoublePipeline(Flow.concat(Pipeline.<Double>flowOf(first), Pipeline.<Double>flowOf(second)));
    }

    public static DoubleStream generate(DoubleSupplier supplier) {
        Objects.requireNonNull(supplier);
        return new DoublePipeline(Flow.of(new Source.Endless()).map(position -> supplier.getAsDouble()));
    }

    public static DoubleStream iterate(double seed, DoubleUnaryOperator next) {
        Objects.requireNonNull(next);
        Source<Double> source = new Source.Iterated<>(seed, next::applyAsDouble, Source.UNKNOWN, Long.MAX_VALUE);
        return new DoublePipeline(Flow.of(source));
    }

    public static DoubleStream iterate(double seed, DoublePredicate goesOn, DoubleUnaryOperator next) {
        Objects.requireNonNull(next);
        Objects.requireNonNull(goesOn);
        return new DoublePipeline(Flow.sequence(Source.UNKNOWN, Long.MAX_VALUE, sink -> {
            for (double element = seed; goesOn.test(element); element = next.applyAsDouble(element)) {
                sink.accept(element);
            }
        }));
    }
}
