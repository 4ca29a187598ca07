package dev.cortado.internal.models;

import java.util.Arrays;
import java.util.IntSummaryStatistics;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.PrimitiveIterator;
import java.util.Spliterator;
import java.util.function.BiConsumer;
import java.util.function.IntBinaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A stream of {@code int} values. */
final class IntPipeline extends Pipeline<Integer, IntStream> implements IntStream {
    IntPipeline(Flow<?, Integer> flow) {
        super(flow);
    }

    @Override
    IntStream self() {
        return this;
    }

    @Override
    IntStream with(Flow<?, Integer> elements) {
        return new IntPipeline(elements);
    }

    @Override
    public IntStream filter(IntPredicate test) {
        return with(use(test).filter(test::test));
    }

    @Override
    public IntStream map(IntUnaryOperator function) {
        return with(use(function).map(function::applyAsInt));
    }

    @Override
    public <U> Stream<U> mapToObj(IntFunction<? extends U> function) {
        return new ObjectPipeline<>(use(function).map(function::apply));
    }

    @Override
    public LongStream mapToLong(IntToLongFunction function) {
        return new LongPipeline(use(function).map(function::applyAsLong));
    }

    @Override
    public DoubleStream mapToDouble(IntToDoubleFunction function) {
        return new DoublePipeline(use(function).map(function::applyAsDouble));
    }

    @Override
    public LongStream asLongStream() {
        return new LongPipeline(use().convert(Integer::longValue));
    }

    @Override
    public DoubleStream asDoubleStream() {
        return new DoublePipeline(use().convert(Integer::doubleValue));
    }

    @Override
    public Stream<Integer> boxed() {
        return new ObjectPipeline<>(use());
    }

    @Override
    public IntStream flatMap(IntFunction<? extends IntStream> function) {
        return with(flatten(function, function::apply));
    }

    @Override
    public IntStream mapMulti(IntMapMultiConsumer function) {
        throw Translation.unsupported("");
    }

    @Override
    public IntStream peek(IntConsumer action) {
        return observe(action, action::accept);
    }

    @Override
    public IntStream takeWhile(IntPredicate test) {
        return with(use(test).takeWhile(test::test));
    }

    @Override
    public IntStream dropWhile(IntPredicate test) {
        return with(use(test).dropWhile(test::test));
    }

    @Override
    public IntStream sorted() {
        Flow<?, Integer> elements = use();
        return with(elements.followedBy(elements.known(), elements.size(), sink -> {
            int[] all = toArray(elements);
            Arrays.sort(all);
            for (int element : all) {
                sink.accept(element);
            }
        }));
    }

    @Override
    public void forEach(IntConsumer action) {
        use(action).run(action::accept);
    }

    @Override
    public void forEachOrdered(IntConsumer action) {
        forEach(action);
    }

    @Override
    public int[] toArray() {
        return toArray(use());
    }

    private static int[] toArray(Flow<?, Integer> elements) {
        return toArray(elements, int[]::new, (array, i, element) -> array[i] = element, Arrays::copyOf);
    }

    @Override
    public int reduce(int identity, IntBinaryOperator operator) {
        Cell.OfInt total = new Cell.OfInt();
        total.value = identity;
        use(operator).run(element -> total.value = operator.applyAsInt(total.value, element));
        return total.value;
    }

    @Override
    public OptionalInt reduce(IntBinaryOperator operator) {
        Cell.OfInt total = new Cell.OfInt();
        boolean isPresent = use(operator)
                .split(it -> total.value = it, it -> total.value = operator.applyAsInt(total.value, it));
        return optional(isPresent, total.value);
    }

    @Override
    public <R> R collect(Supplier<R> supplier, ObjIntConsumer<R> accumulator, BiConsumer<R, R> combiner) {
        Objects.requireNonNull(combiner);
        return fill(useInOrder(), supplier.get(), accumulator::accept);
    }

    @Override
    public OptionalInt min() {
        return extreme(Integer.MAX_VALUE, Math::min);
    }

    @Override
    public OptionalInt max() {
        return extreme(Integer.MIN_VALUE, Math::max);
    }

    private OptionalInt extreme(int identity, IntBinaryOperator operator) {
        Cell.OfInt best = new Cell.OfInt();
        best.value = identity;
        boolean isPresent = use().runAny(element -> best.value = operator.applyAsInt(best.value, element));
        return optional(isPresent, best.value);
    }

    @Override
    public int sum() {
        return reduce(0, Integer::sum);
    }

    @Override
    public OptionalDouble average() {
        Cell.OfLong sum = new Cell.OfLong();
        long count = use().runCounting(element -> sum.value += element);
        return DoublePipeline.optional(count > 0, (double) sum.value / (double) count);
    }

    @Override
    public IntSummaryStatistics summaryStatistics() {
        return fill(use(), new IntSummaryStatistics(), IntSummaryStatistics::accept);
    }

    @Override
    public boolean anyMatch(IntPredicate test) {
        return any(test, test::test);
    }

    @Override
    public boolean allMatch(IntPredicate test) {
        return !any(test, element -> !test.test(element));
    }

    @Override
    public boolean noneMatch(IntPredicate test) {
        return !any(test, test::test);
    }

    @Override
    public OptionalInt findFirst() {
        Cell.OfInt first = new Cell.OfInt();
        boolean isPresent = use().find(element -> first.value = element);
        return optional(isPresent, first.value);
    }

    @Override
    public OptionalInt findAny() {
        return findFirst();
    }

    @Override
    public PrimitiveIterator.OfInt iterator() {
        throw Translation.unsupported("");
    }

    @Override
    public Spliterator.OfInt spliterator() {
        throw Translation.unsupported("");
    }

    /** One object serves both cases, so that what uses it need not branch. */
    static OptionalInt optional(boolean isPresent, int value) {
        OptionalInt optional = OptionalInt.of(isPresent ? value : 0);
        isPresent(optional, isPresent);
        return optional;
    }

    private static native void isPresent(OptionalInt optional, boolean isPresent);
}
