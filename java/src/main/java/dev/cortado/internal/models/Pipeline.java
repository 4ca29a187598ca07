package dev.cortado.internal.models;

import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.BaseStream;
import org.jspecify.annotations.Nullable;

/**
 * What the four kinds of stream share. All run in order, which is one of the orders that a parallel stream may take,
 * and the scheduler then finds what is parallel as it does in any loop.
 */
abstract class Pipeline<T, S extends BaseStream<T, S>> implements BaseStream<T, S> {
    private final Flow<?, T> flow;
    private boolean isUsed;

    Pipeline(Flow<?, T> flow) {
        this.flow = flow;
    }

    /** Takes the elements for a total whose rounding, in parallel, follows how the JVM's threads divide the stream. */
    final Flow<?, T> useInOrder() {
        if (isParallel()) {
            requireOpenOrder();
        }
        return use();
    }

    /** The agent promises the JVM's bits. */
    static void requireOpenOrder() {
        if (!Translation.isSubmitted() && !Translation.isRegrouping()) {
            throw Translation.unsupported("in parallel without allow=regrouping");
        }
    }

    abstract S self();

    abstract S with(Flow<?, T> elements);

    /** Takes the elements of a stream that a method is given. */
    @SuppressWarnings("unchecked")
    static <T> Flow<?, T> flowOf(BaseStream<? extends T, ?> stream) {
        if (Objects.requireNonNull(stream) instanceof Pipeline<?, ?> own) {
            return (Flow<?, T>) own.use();
        }
        throw Translation.unsupported("on a stream that was made outside the work");
    }

    /** Takes the elements, which can be done once. */
    final Flow<?, T> use() {
        if (isUsed) {
            throw Translation.thrownBy("java/util/stream/AbstractPipeline", "evaluate(",
                    new IllegalStateException("stream has already been operated upon or closed"));
        }
        isUsed = true;
        return flow;
    }

    /** As {@link #use()}, for an operation that takes a function. */
    final Flow<?, T> use(Object function) {
        Objects.requireNonNull(function);
        return use();
    }

    final <R> Flow<?, R> flatten(Object function, Function<T, @Nullable BaseStream<? extends R, ?>> inner) {
        return use(function).flatMap((element, sink) -> {
            BaseStream<? extends R, ?> stream = inner.apply(element);
            if (stream != null) {
                Pipeline.<R>flowOf(stream).run(sink);
            }
        });
    }

    final S observe(Object function, Consumer<T> observer) {
        return with(use(function).map(element -> {
            observer.accept(element);
            return element;
        }));
    }

    final boolean any(Object function, Predicate<T> test) {
        return use(function).filter(test).find(element -> {});
    }

    static <T, R> R fill(Flow<?, T> elements, R container, BiConsumer<R, T> accumulator) {
        elements.run(element -> accumulator.accept(container, element));
        return container;
    }

    /** Returns the elements as an array, given how to make one, store to one and shorten one. */
    static <T, A> A toArray(Flow<?, T> elements, IntFunction<A> make, Store<A, T> store, Shorten<A> shorten) {
        A array = make.apply(elements.capacity());
        Cell.OfInt count = new Cell.OfInt();
        elements.run(element -> store.set(array, count.value++, element));
        return elements.known() == Source.AT_MOST ? shorten.to(array, count.value) : array;
    }

    interface Store<A, T> {
        void set(A array, int index, T element);
    }

    interface Shorten<A> {
        A to(A array, int length);
    }

    public final S limit(long count) {
        return with(use().limit(requireCount(count)));
    }

    public final S skip(long count) {
        return with(use().skip(requireCount(count)));
    }

    /** Marks a generator's stream of a given length, which the JDK counts without drawing. */
    static <S extends BaseStream<?, S>> S sized(S stream) {
        ((Pipeline<?, ?>) stream).flow.context().runsToCount = false;
        return stream;
    }

    private static long requireCount(long count) {
        if (count < 0) {
            throw Translation.unsupported("with a negative count");
        }
        return count;
    }

    /** Like the JDK, it runs no stage where the size is known. */
    public final long count() {
        Flow<?, T> elements = use();
        boolean isSized = elements.known() == Source.EXACT && !elements.context().runsToCount;
        return isSized ? elements.size() : elements.runCounting(element -> {});
    }

    @SuppressWarnings("DoNotCallSuggester")
    public final S distinct() {
        throw Translation.unsupported("");
    }

    @Override
    public final S sequential() {
        flow.context().isParallel = false;
        return self();
    }

    @Override
    public final S parallel() {
        flow.context().isParallel = true;
        return self();
    }

    @Override
    public final S unordered() {
        return self();
    }

    @Override
    public final boolean isParallel() {
        return flow.context().isParallel;
    }

    @Override
    public final S onClose(Runnable handler) {
        throw Translation.unsupported("");
    }

    @Override
    public final void close() {
        isUsed = true;
    }
}
