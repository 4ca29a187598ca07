package dev.cortado.internal.models;

import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.PrimitiveIterator;
import java.util.Spliterator;
import java.util.function.BiConsumer;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleConsumer;
import java.util.function.DoubleFunction;
import java.util.function.DoublePredicate;
import java.util.function.DoubleToIntFunction;
import java.util.function.DoubleToLongFunction;
import java.util.function.DoubleUnaryOperator;
import java.util.function.ObjDoubleConsumer;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A stream of {@code double} values. */
final class DoublePipeline extends Pipeline<Double, DoubleStream> implements DoubleStream {
    DoublePipeline(Flow<?, Double> flow) {
        super(flow);
    }

    @Override
    DoubleStream self() {
        return this;
    }

    @Override
    DoubleStream with(Flow<?, Double> elements) {
        return new DoublePipeline(elements);
    }

    @Override
    public DoubleStream filter(DoublePredicate test) {
        return with(use(test).filter(test::test));
    }

    @Override
    public DoubleStream map(DoubleUnaryOperator function) {
        return with(use(function).map(function::applyAsDouble));
    }

    @Override
    public <U> Stream<U> mapToObj(DoubleFunction<? extends U> function) {
        return new ObjectPipeline<>(use(function).map(function::apply));
    }

    @Override
    public IntStream mapToInt(DoubleToIntFunction function) {
        return new IntPipeline(use(function).map(function::applyAsInt));
    }

    @Override
    public LongStream mapToLong(DoubleToLongFunction function) {
        return new LongPipeline(use(function).map(function::applyAsLong));
    }

    @Override
    public Stream<Double> boxed() {
        return new ObjectPipeline<>(use());
    }

    @Override
    public DoubleStream flatMap(DoubleFunction<? extends DoubleStream> function) {
        return with(flatten(function, function::apply));
    }

    @Override
    public DoubleStream mapMulti(DoubleMapMultiConsumer function) {
        throw Translation.unsupported("");
    }

    @Override
    public DoubleStream peek(DoubleConsumer action) {
        return observe(action, action::accept);
    }

    @Override
    public DoubleStream takeWhile(DoublePredicate test) {
        return with(use(test).takeWhile(test::test));
    }

    @Override
    public DoubleStream dropWhile(DoublePredicate test) {
        return with(use(test).dropWhile(test::test));
    }

    @Override
    public DoubleStream sorted() {
        Flow<?, Double> elements = use();
        return with(elements.followedBy(elements.known(), elements.size(), sink -> {
            double[] all = toArray(elements);
            Arrays.sort(all);
            for (double element : all) {
                sink.accept(element);
            }
        }));
    }

    @Override
    public void forEach(DoubleConsumer action) {
        use(action).run(action::accept);
    }

    @Override
    public void forEachOrdered(DoubleConsumer action) {
        forEach(action);
    }

    @Override
    public double[] toArray() {
        return toArray(use());
    }

    private static double[] toArray(Flow<?, Double> elements) {
        return toArray(elements, double[]::new, (array, i, element) -> array[i] = element, Arrays::copyOf);
    }

    @Override
    public double reduce(double identity, DoubleBinaryOperator operator) {
        Cell.OfDouble total = new Cell.OfDouble();
        total.value = identity;
        Objects.requireNonNull(operator);
        useInOrder().run(element -> total.value = operator.applyAsDouble(total.value, element));
        return total.value;
    }

    @Override
    public OptionalDouble reduce(DoubleBinaryOperator operator) {
        Cell.OfDouble total = new Cell.OfDouble();
        Objects.requireNonNull(operator);
        boolean isPresent = useInOrder()
                .split(it -> total.value = it, it -> total.value = operator.applyAsDouble(total.value, it));
        return optional(isPresent, total.value);
    }

    @Override
    public <R> R collect(Supplier<R> supplier, ObjDoubleConsumer<R> accumulator, BiConsumer<R, R> combiner) {
        Objects.requireNonNull(combiner);
        return fill(useInOrder(), supplier.get(), accumulator::accept);
    }

    @Override
    public OptionalDouble min() {
        return extreme(Double.POSITIVE_INFINITY, Math::min);
    }

    @Override
    public OptionalDouble max() {
        return extreme(Double.NEGATIVE_INFINITY, Math::max);
    }

    private OptionalDouble extreme(double identity, DoubleBinaryOperator operator) {
        Cell.OfDouble best = new Cell.OfDouble();
        best.value = identity;
        boolean isPresent = use().runAny(element -> best.value = operator.applyAsDouble(best.value, element));
        return optional(isPresent, best.value);
    }

    @Override
    public double sum() {
        return DoubleSum.of(useInOrder(), term -> {}).sum();
    }

    @Override
    public OptionalDouble average() {
        DoubleSum total = DoubleSum.of(useInOrder(), term -> {});
        return optional(total.count() > 0, total.sum() / (double) total.count());
    }

    @Override
    public DoubleSummaryStatistics summaryStatistics() {
        DoubleSummaryStatistics statistics = new DoubleSummaryStatistics();
        if (!Translation.isSubmitted() && !Translation.isRegrouping()) {
            return fill(useInOrder(), statistics, DoubleSummaryStatistics::accept);
        }
        DoubleSum total = DoubleSum.of(useInOrder(), term -> {
            min(statistics, Math.min(statistics.getMin(), term));
            max(statistics, Math.max(statistics.getMax(), term));
        });
        count(statistics, total.count());
        sum(statistics, total.sum());
        simpleSum(statistics, total.sum());
        return statistics;
    }

    @Override
    public boolean anyMatch(DoublePredicate test) {
        return any(test, test::test);
    }

    @Override
    public boolean allMatch(DoublePredicate test) {
        return !any(test, element -> !test.test(element));
    }

    @Override
    public boolean noneMatch(DoublePredicate test) {
        return !any(test, test::test);
    }

    @Override
    public OptionalDouble findFirst() {
        Cell.OfDouble first = new Cell.OfDouble();
        boolean isPresent = use().find(element -> first.value = element);
        return optional(isPresent, first.value);
    }

    @Override
    public OptionalDouble findAny() {
        return findFirst();
    }

    @Override
    public PrimitiveIterator.OfDouble iterator() {
        throw Translation.unsupported("");
    }

    @Override
    public Spliterator.OfDouble spliterator() {
        throw Translation.unsupported("");
    }

    /** One object serves both cases, so that what uses it need not branch. */
    static OptionalDouble optional(boolean isPresent, double value) {
        OptionalDouble optional = OptionalDouble.of(isPresent ? value : 0);
        isPresent(optional, isPresent);
        return optional;
    }

    private static native void isPresent(OptionalDouble optional, boolean isPresent);

    private static native void count(DoubleSummaryStatistics statistics, long value);

    private static native void sum(DoubleSummaryStatistics statistics, double value);

    private static native void simpleSum(DoubleSummaryStatistics statistics, double value);

    private static native void min(DoubleSummaryStatistics statistics, double value);

    private static native void max(DoubleSummaryStatistics statistics, double value);
}
