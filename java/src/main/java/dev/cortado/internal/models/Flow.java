package dev.cortado.internal.models;

import static dev.cortado.internal.models.Source.AT_MOST;
import static dev.cortado.internal.models.Source.EXACT;
import static dev.cortado.internal.models.Source.UNKNOWN;

import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A stream of any type: a loop over a source, whose body pushes each element through the stages.
 *
 * <p>An operation that ends early throws to its own handler, which the front end makes a plain {@code break} of.
 *
 * @param sizing what the stages leave known of the size, as in {@link Source}
 * @param isPlain whether the stages run none of the user's code, and so may be run again or not at all
 */
record Flow<S, T>(Source<S> source, BiConsumer<S, Consumer<T>> stages, int sizing, boolean isPlain, Context context) {
    /** Ends a search. No search runs a later stage, so the nearest handler is its own. */
    private static final class Found extends RuntimeException {}

    /** Ends the part of a stream before a stage. It passes the handlers of earlier stages. */
    private static final class Cut extends RuntimeException {}

    static <T> Flow<T, T> of(Source<T> source) {
        return new Flow<>(source, (element, sink) -> sink.accept(element), EXACT, true, new Context(() -> true));
    }

    static <T> Flow<T, T> sequence(int sizing, long size, Consumer<Consumer<T>> loop) {
        return of(new Source.Sequence<>(sizing, size, loop));
    }

    static Flow<Integer, Integer> range(int from, int until) {
        return of(new Source.Ints(from, until));
    }

    static <T> Flow<T, T> concat(Flow<?, T> first, Flow<?, T> second) {
        long size = first.size() + second.size();
        Flow<T, T> both = sequence(Math.min(first.known(), second.known()), size < 0 ? Long.MAX_VALUE : size, sink -> {
            first.run(sink);
            second.run(sink);
        });
        both.context.isParallel = first.context.isParallel || second.context.isParallel;
        both.context.runsToCount = first.context.runsToCount || second.context.runsToCount;
        return both;
    }

    /** Returns a stream whose loop runs this one. */
    Flow<T, T> followedBy(int known, long size, Consumer<Consumer<T>> loop) {
        Flow<T, T> next = sequence(known, size, loop);
        return new Flow<>(next.source, next.stages, EXACT, false, context);
    }

    /** Returns the size of the source. */
    long size() {
        context.check();
        return source.size();
    }

    /** Returns what is known of the size. */
    int known() {
        return Math.min(sizing, source.sizing);
    }

    /** Returns whether it gives at most one element for each number of a range. */
    boolean isIndexed() {
        return source instanceof Source.Range && sizing != UNKNOWN;
    }

    void run(Consumer<T> sink) {
        context.check();
        source.run(element -> stages.accept(element, sink));
        context.check();
    }

    /** As {@link #map}, for a function of the models' own. */
    <R> Flow<S, R> convert(Function<T, R> function) {
        return new Flow<>(source, map(function).stages, sizing, isPlain, context);
    }

    <R> Flow<S, R> map(Function<? super T, ? extends R> function) {
        return then(EXACT, (first, sink) -> stages.accept(first, it -> sink.accept(function.apply(it))));
    }

    Flow<S, T> within(Context other) {
        return new Flow<>(source, stages, sizing, isPlain, other);
    }

    Flow<S, T> filter(Predicate<? super T> test) {
        return then(AT_MOST, (first, sink) -> stages.accept(first, it -> {
            if (test.test(it)) {
                sink.accept(it);
            }
        }));
    }

    <R> Flow<S, R> flatMap(BiConsumer<T, Consumer<R>> expansion) {
        return then(UNKNOWN, (first, sink) -> stages.accept(first, it -> expansion.accept(it, sink)));
    }

    private <R> Flow<S, R> then(int known, BiConsumer<S, Consumer<R>> longer) {
        return new Flow<>(source, longer, Math.min(sizing, known), false, context);
    }

    private Flow<S, T> over(Source<S> other) {
        return new Flow<>(other, stages, sizing, isPlain, context);
    }

    Flow<?, T> limit(long count) {
        if (source instanceof Source.Counted<S> counted && sizing == EXACT) {
            context.runsToCount |= source.sizing == UNKNOWN;
            return over(counted.take(count));
        }
        return followedBy(known(), Math.min(size(), count), sink -> {
            Cell.OfLong taken = new Cell.OfLong();
            if (count > 0) {
                runUntil(element -> {
                    sink.accept(element);
                    return ++taken.value == count;
                });
            }
        });
    }

    Flow<?, T> skip(long count) {
        long skipped = Math.min(size(), count);
        if (source instanceof Source.Range<S> range && sizing == EXACT) {
            Flow<S, T> rest = over(range.drop(skipped));
            // The JDK runs the stages on skipped elements too.
            return isPlain ? rest : followedBy(EXACT, rest.size(), sink -> {
                over(range.take(skipped)).run(element -> {});
                rest.run(sink);
            });
        }
        return followedBy(known(), size() - skipped, sink -> {
            Cell.OfLong seen = new Cell.OfLong();
            run(element -> {
                if (seen.value++ >= count) {
                    sink.accept(element);
                }
            });
        });
    }

    Flow<?, T> takeWhile(Predicate<? super T> test) {
        return followedBy(Math.min(known(), AT_MOST), size(), sink -> runUntil(element -> {
            if (!test.test(element)) {
                return true;
            }
            sink.accept(element);
            return false;
        }));
    }

    Flow<?, T> dropWhile(Predicate<? super T> test) {
        return followedBy(Math.min(known(), AT_MOST), size(), sink -> split(it -> !test.test(it), sink, sink));
    }

    private void runUntil(Predicate<T> isLast) {
        Cell.OfInt isOwn = new Cell.OfInt();
        try {
            run(element -> {
                if (isLast.test(element)) {
                    isOwn.value = 1;
                    throw new Cut();
                }
            });
        } catch (Cut cut) {
            if (isOwn.value == 0) {
                throw new Cut();
            }
        }
    }

    /** Gives the first element to a sink, and returns whether there was one. */
    boolean find(Consumer<T> sink) {
        try {
            run(element -> {
                sink.accept(element);
                throw new Found();
            });
            return false;
        } catch (Found found) {
            return true;
        }
    }

    /** Gives the first element to one sink and the others to another, and returns whether there was any. */
    boolean split(Consumer<T> first, Consumer<T> others) {
        if (!(source instanceof Source.Range<S> range) || sizing != EXACT) {
            return split(element -> true, first, others);
        }
        if (size() == 0) {
            return false;
        }
        stages.accept(range.first(), first);
        over(range.drop(1)).run(others);
        return true;
    }

    /** Starts at the first element that passes a test. Where it can, it makes that a search and then a plain loop. */
    private boolean split(Predicate<T> starts, Consumer<T> first, Consumer<T> others) {
        if (source instanceof Source.Range<S> range && sizing != UNKNOWN) {
            Cell.OfLong seen = new Cell.OfLong();
            Flow<S, T> counting = then(sizing, (position, sink) -> {
                seen.value++;
                stages.accept(position, sink);
            });
            // The sink may end a search of its own, so it runs outside this one.
            Cell<T> found = new Cell<>(null);
            if (!counting.filter(starts).find(element -> found.value = element)) {
                return false;
            }
            first.accept(found.get());
            over(range.drop(seen.value)).run(others);
            return true;
        }
        Cell.OfInt hasStarted = new Cell.OfInt();
        run(element -> {
            if (hasStarted.value != 0) {
                others.accept(element);
            } else if (starts.test(element)) {
                hasStarted.value = 1;
                first.accept(element);
            }
        });
        return hasStarted.value != 0;
    }

    /** Runs it, and returns how many elements there were. */
    long runCounting(Consumer<T> sink) {
        Cell.OfLong count = new Cell.OfLong();
        run(element -> {
            sink.accept(element);
            count.value++;
        });
        return known() == EXACT ? size() : count.value;
    }

    /** Runs it, and returns whether there was any element. */
    boolean runAny(Consumer<T> sink) {
        Cell.OfInt seen = new Cell.OfInt();
        run(sink.andThen(element -> seen.value |= 1));
        return known() == EXACT ? size() > 0 : seen.value != 0;
    }

    /** Returns a length that an array of the elements needs at most. */
    int capacity() {
        long size = known() == UNKNOWN ? Translation.rehearse(() -> runCounting(element -> {})) : size();
        if (size > Integer.MAX_VALUE - 8) {
            throw Translation.unsupported("where there may be more elements than an array holds");
        }
        // The compiler bounds the length of a private array best in ints.
        return known() != UNKNOWN && source instanceof Source.Ints ints ? ints.count() : (int) size;
    }
}
