package dev.cortado.internal.models;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Spliterator;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collector;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A stream of objects. */
final class ObjectPipeline<T> extends Pipeline<T, Stream<T>> implements Stream<T> {
    ObjectPipeline(Flow<?, T> flow) {
        super(flow);
    }

    @Override
    Stream<T> self() {
        return this;
    }

    @Override
    Stream<T> with(Flow<?, T> elements) {
        return new ObjectPipeline<>(elements);
    }

    @Override
    public Stream<T> filter(Predicate<? super T> test) {
        return with(use(test).filter(test));
    }

    @Override
    public <R> Stream<R> map(Function<? super T, ? extends R> function) {
        return new ObjectPipeline<>(use(function).map(function));
    }

    @Override
    public IntStream mapToInt(ToIntFunction<? super T> function) {
        return new IntPipeline(use(function).map(function::applyAsInt));
    }

    @Override
    public LongStream mapToLong(ToLongFunction<? super T> function) {
        return new LongPipeline(use(function).map(function::applyAsLong));
    }

    @Override
    public DoubleStream mapToDouble(ToDoubleFunction<? super T> function) {
        return new DoublePipeline(use(function).map(function::applyAsDouble));
    }

    @Override
    public <R> Stream<R> flatMap(Function<? super T, ? extends Stream<? extends R>> function) {
        return new ObjectPipeline<>(this.<R>flatten(function, function::apply));
    }

    @Override
    public IntStream flatMapToInt(Function<? super T, ? extends IntStream> function) {
        return new IntPipeline(flatten(function, function::apply));
    }

    @Override
    public LongStream flatMapToLong(Function<? super T, ? extends LongStream> function) {
        return new LongPipeline(flatten(function, function::apply));
    }

    @Override
    public DoubleStream flatMapToDouble(Function<? super T, ? extends DoubleStream> function) {
        return new DoublePipeline(flatten(function, function::apply));
    }

    @Override
    public <R> Stream<R> mapMulti(BiConsumer<? super T, ? super Consumer<R>> function) {
        throw Translation.unsupported("");
    }

    @Override
    public Stream<T> peek(Consumer<? super T> action) {
        return observe(action, action::accept);
    }

    @Override
    public Stream<T> takeWhile(Predicate<? super T> test) {
        return with(use(test).takeWhile(test));
    }

    @Override
    public Stream<T> dropWhile(Predicate<? super T> test) {
        return with(use(test).dropWhile(test));
    }

    @Override
    public Stream<T> sorted() {
        return sorted(ComparatorModel.naturalOrder());
    }

    @Override
    @SuppressWarnings("unchecked")
    public Stream<T> sorted(Comparator<? super T> order) {
        Flow<?, T> elements = use(order);
        return with(elements.followedBy(elements.known(), elements.size(), sink -> {
            T[] all = (T[]) new ObjectPipeline<>(elements).toArray();
            Arrays.sort(all, order);
            for (T element : all) {
                sink.accept(element);
            }
        }));
    }

    @Override
    public void forEach(Consumer<? super T> action) {
        use(action).run(action::accept);
    }

    @Override
    public void forEachOrdered(Consumer<? super T> action) {
        forEach(action);
    }

    @Override
    public Object[] toArray() {
        return toArray(Object[]::new);
    }

    @Override
    @SuppressWarnings("unchecked")
    public <A> A[] toArray(IntFunction<A[]> generator) {
        IntFunction<Object[]> make = length -> {
            Object[] array = generator.apply(length);
            if (array.length != length) {
                throw Translation.unsupported("with a generator that gives an array of another length");
            }
            return array;
        };
        return (A[]) toArray(use(generator), make, (array, i, element) -> array[i] = element, (array, length) -> {
            Object[] shorter = make.apply(length);
            for (int i = 0; i < length; i++) {
                shorter[i] = array[i];
            }
            return shorter;
        });
    }

    @Override
    @SuppressWarnings("unchecked")
    public List<T> toList() {
        // The JDK's list is a bare array too, which shows in the exception for a bad index.
        return Collections.unmodifiableList(Arrays.asList((T[]) fill(use(), new ArrayList<T>(), List::add).toArray()));
    }

    @Override
    public T reduce(T identity, BinaryOperator<T> operator) {
        return reduce(identity, operator, operator);
    }

    @Override
    public <U> U reduce(U identity, BiFunction<U, ? super T, U> accumulator, BinaryOperator<U> combiner) {
        Objects.requireNonNull(combiner);
        Cell<U> total = new Cell<>(identity);
        Objects.requireNonNull(accumulator);
        useInOrder().run(element -> total.value = accumulator.apply(total.get(), element));
        return total.get();
    }

    @Override
    public Optional<T> reduce(BinaryOperator<T> operator) {
        Objects.requireNonNull(operator);
        Cell<T> total = new Cell<>(null);
        boolean isPresent = useInOrder()
                .split(it -> total.value = it, it -> total.value = operator.apply(total.get(), it));
        return optional(isPresent, total);
    }

    @Override
    public <R> R collect(Supplier<R> supplier, BiConsumer<R, ? super T> accumulator, BiConsumer<R, R> combiner) {
        Objects.requireNonNull(combiner);
        return fill(useInOrder(), supplier.get(), accumulator::accept);
    }

    @Override
    public <R, A> R collect(Collector<? super T, A, R> collector) {
        A container = fill(useInOrder(), collector.supplier().get(), collector.accumulator()::accept);
        return collector.finisher().apply(container);
    }

    @Override
    public Optional<T> min(Comparator<? super T> order) {
        return order instanceof KeyOrder ? extreme(order, true) : reduce(BinaryOperator.minBy(order));
    }

    @Override
    public Optional<T> max(Comparator<? super T> order) {
        return order instanceof KeyOrder ? extreme(order, false) : reduce(BinaryOperator.maxBy(order));
    }

    @SuppressWarnings("unchecked")
    private Optional<T> extreme(Comparator<? super T> byKey, boolean isLeast) {
        Cell<T> best = new Cell<>(null);
        return optional(((KeyOrder<T>) byKey).findExtreme(use(), isLeast, best), best);
    }

    @Override
    public boolean anyMatch(Predicate<? super T> test) {
        return any(test, test::test);
    }

    @Override
    public boolean allMatch(Predicate<? super T> test) {
        return !any(test, element -> !test.test(element));
    }

    @Override
    public boolean noneMatch(Predicate<? super T> test) {
        return !any(test, test::test);
    }

    @Override
    public Optional<T> findFirst() {
        Cell<T> first = new Cell<>(null);
        return optional(use().find(element -> first.value = element), first);
    }

    @Override
    public Optional<T> findAny() {
        return findFirst();
    }

    @Override
    public Iterator<T> iterator() {
        throw Translation.unsupported("");
    }

    @Override
    public Spliterator<T> spliterator() {
        throw Translation.unsupported("");
    }

    private static <T> Optional<T> optional(boolean isPresent, Cell<T> cell) {
        return isPresent ? Optional.of(cell.get()) : Optional.empty();
    }
}
