package dev.cortado.internal.models;

import java.util.Arrays;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.PrimitiveIterator;
import java.util.Spliterator;
import java.util.function.BiConsumer;
import java.util.function.LongBinaryOperator;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import java.util.function.LongToDoubleFunction;
import java.util.function.LongToIntFunction;
import java.util.function.LongUnaryOperator;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A stream of {@code long} values. */
final class LongPipeline extends Pipeline<Long, LongStream> implements LongStream {
    LongPipeline(Flow<?, Long> flow) {
        super(flow);
    }

    @Override
    LongStream self() {
        return this;
    }

    @Override
    LongStream with(Flow<?, Long> elements) {
        return new LongPipeline(elements);
    }

    @Override
    public LongStream filter(LongPredicate test) {
        return with(use(test).filter(test::test));
    }

    @Override
    public LongStream map(LongUnaryOperator function) {
        return with(use(function).map(function::applyAsLong));
    }

    @Override
    public <U> Stream<U> mapToObj(LongFunction<? extends U> function) {
        return new ObjectPipeline<>(use(function).map(function::apply));
    }

    @Override
    public IntStream mapToInt(LongToIntFunction function) {
        return new IntPipeline(use(function).map(function::applyAsInt));
    }

    @Override
    public DoubleStream mapToDouble(LongToDoubleFunction function) {
        return new DoublePipeline(use(function).map(function::applyAsDouble));
    }

    @Override
    public DoubleStream asDoubleStream() {
        return new DoublePipeline(use().convert(Long::doubleValue));
    }

    @Override
    public Stream<Long> boxed() {
        return new ObjectPipeline<>(use());
    }

    @Override
    public LongStream flatMap(LongFunction<? extends LongStream> function) {
        return with(flatten(function, function::apply));
    }

    @Override
    public LongStream mapMulti(LongMapMultiConsumer function) {
        throw Translation.unsupported("");
    }

    @Override
    public LongStream peek(LongConsumer action) {
        return observe(action, action::accept);
    }

    @Override
    public LongStream takeWhile(LongPredicate test) {
        return with(use(test).takeWhile(test::test));
    }

    @Override
    public LongStream dropWhile(LongPredicate test) {
        return with(use(test).dropWhile(test::test));
    }

    @Override
    public LongStream sorted() {
        Flow<?, Long> elements = use();
        return with(elements.followedBy(elements.known(), elements.size(), sink -> {
            long[] all = toArray(elements);
            Arrays.sort(all);
            for (long element : all) {
                sink.accept(element);
            }
        }));
    }

    @Override
    public void forEach(LongConsumer action) {
        use(action).run(action::accept);
    }

    @Override
    public void forEachOrdered(LongConsumer action) {
        forEach(action);
    }

    @Override
    public long[] toArray() {
        return toArray(use());
    }

    private static long[] toArray(Flow<?, Long> elements) {
        return toArray(elements, long[]::new, (array, i, element) -> array[i] = element, Arrays::copyOf);
    }

    @Override
    public long reduce(long identity, LongBinaryOperator operator) {
        Cell.OfLong total = new Cell.OfLong();
        total.value = identity;
        use(operator).run(element -> total.value = operator.applyAsLong(total.value, element));
        return total.value;
    }

    @Override
    public OptionalLong reduce(LongBinaryOperator operator) {
        Cell.OfLong total = new Cell.OfLong();
        boolean isPresent = use(operator)
                .split(it -> total.value = it, it -> total.value = operator.applyAsLong(total.value, it));
        return optional(isPresent, total.value);
    }

    @Override
    public <R> R collect(Supplier<R> supplier, ObjLongConsumer<R> accumulator, BiConsumer<R, R> combiner) {
        Objects.requireNonNull(combiner);
        return fill(useInOrder(), supplier.get(), accumulator::accept);
    }

    @Override
    public OptionalLong min() {
        return extreme(Long.MAX_VALUE, Math::min);
    }

    @Override
    public OptionalLong max() {
        return extreme(Long.MIN_VALUE, Math::max);
    }

    private OptionalLong extreme(long identity, LongBinaryOperator operator) {
        Cell.OfLong best = new Cell.OfLong();
        best.value = identity;
        boolean isPresent = use().runAny(element -> best.value = operator.applyAsLong(best.value, element));
        return optional(isPresent, best.value);
    }

    @Override
    public long sum() {
        return reduce(0, Long::sum);
    }

    @Override
    public OptionalDouble average() {
        Cell.OfLong sum = new Cell.OfLong();
        long count = use().runCounting(element -> sum.value += element);
        return DoublePipeline.optional(count > 0, (double) sum.value / (double) count);
    }

    @Override
    public LongSummaryStatistics summaryStatistics() {
        return fill(use(), new LongSummaryStatistics(), LongSummaryStatistics::accept);
    }

    @Override
    public boolean anyMatch(LongPredicate test) {
        return any(test, test::test);
    }

    @Override
    public boolean allMatch(LongPredicate test) {
        return !any(test, element -> !test.test(element));
    }

    @Override
    public boolean noneMatch(LongPredicate test) {
        return !any(test, test::test);
    }

    @Override
    public OptionalLong findFirst() {
        Cell.OfLong first = new Cell.OfLong();
        boolean isPresent = use().find(element -> first.value = element);
        return optional(isPresent, first.value);
    }

    @Override
    public OptionalLong findAny() {
        return findFirst();
    }

    @Override
    public PrimitiveIterator.OfLong iterator() {
        throw Translation.unsupported("");
    }

    @Override
    public Spliterator.OfLong spliterator() {
        throw Translation.unsupported("");
    }

    /** One object serves both cases, so that what uses it need not branch. */
    static OptionalLong optional(boolean isPresent, long value) {
        OptionalLong optional = OptionalLong.of(isPresent ? value : 0);
        isPresent(optional, isPresent);
        return optional;
    }

    private static native void isPresent(OptionalLong optional, boolean isPresent);
}
