package dev.cortado.internal.models;

import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** The loop at the start of a stream. */
abstract class Source<T> {
    /** What is known of {@link #size}. These are numbers because the front end does not fold an enum's ordinal. */
    static final int UNKNOWN = 0;
    static final int AT_MOST = 1;
    static final int EXACT = 2;

    /** How far a stream with no end is followed. A bound keeps its loop counted, and so a search parallel. */
    private static final long FURTHEST = Integer.MAX_VALUE;

    final int sizing;

    Source(int sizing) {
        this.sizing = sizing;
    }

    abstract void run(Consumer<T> sink);

    abstract long size();

    private static Error tooFar() {
        return Translation.unsupported("on an endless stream that has not stopped after 2^31 elements");
    }

    /** A source that can stop early by shortening its loop, which keeps the loop counted. */
    abstract static class Counted<T> extends Source<T> {
        Counted(int sizing) {
            super(sizing);
        }

        abstract Source<T> take(long count);
    }

    /** A range of numbers, which can also start late. */
    abstract static class Range<T> extends Counted<T> {
        Range() {
            super(EXACT);
        }

        abstract T first();

        /** The count is at most the size. */
        abstract Range<T> drop(long count);
    }

    static final class Ints extends Range<Integer> {
        private final int from;
        private final int until;

        Ints(int from, int until) {
            this.from = from;
            this.until = until;
        }

        @Override
        void run(Consumer<Integer> sink) {
            for (int i = from; i < until; i++) {
                sink.accept(i);
            }
        }

        @Override
        long size() {
            return Math.max((long) until - from, 0);
        }

        /** For a size that fits an int. */
        int count() {
            return Math.max(until, from) - from;
        }

        @Override
        Integer first() {
            return from;
        }

        @Override
        Ints take(long count) {
            return new Ints(from, from + (int) Math.min(count, size()));
        }

        @Override
        Ints drop(long count) {
            return new Ints(from + (int) count, until);
        }
    }

    static final class Longs extends Range<Long> {
        private final long from;
        private final long until;

        Longs(long from, long until) {
            this.from = from;
            this.until = until;
        }

        @Override
        void run(Consumer<Long> sink) {
            for (long i = from; i < until; i++) {
                sink.accept(i);
            }
        }

        @Override
        long size() {
            long size = Math.max(from, until) - from;
            if (size < 0) {
                throw Translation.unsupported("on more than Long.MAX_VALUE elements");
            }
            return size;
        }

        @Override
        Long first() {
            return from;
        }

        @Override
        Longs take(long count) {
            return new Longs(from, from + Math.min(count, size()));
        }

        @Override
        Longs drop(long count) {
            return new Longs(from + count, until);
        }
    }

    /** The positions of a generated stream, which has no end until it is given one. */
    static final class Endless extends Counted<Long> {
        Endless() {
            super(UNKNOWN);
        }

        @Override
        void run(Consumer<Long> sink) {
            take(FURTHEST).run(sink);
            throw tooFar();
        }

        @Override
        long size() {
            return Long.MAX_VALUE;
        }

        @Override
        Longs take(long count) {
            return new Longs(0, count);
        }
    }

    /** A seed, and what a function makes of it again and again. */
    static final class Iterated<T> extends Counted<T> {
        private final T seed;
        private final UnaryOperator<T> next;
        private final long count;

        Iterated(T seed, UnaryOperator<T> next, int sizing, long count) {
            super(sizing);
            this.seed = seed;
            this.next = next;
            this.count = count;
        }

        /** The function is not applied to the last element. A test for that in the loop would hide its recurrence. */
        @Override
        void run(Consumer<T> sink) {
            if (sizing == UNKNOWN) {
                take(FURTHEST).run(sink);
                throw tooFar();
            }
            if (count > 0) {
                T element = seed;
                for (long i = 1; i < count; i++) {
                    sink.accept(element);
                    element = next.apply(element);
                }
                sink.accept(element);
            }
        }

        @Override
        long size() {
            return count;
        }

        @Override
        Iterated<T> take(long most) {
            return new Iterated<>(seed, next, EXACT, Math.min(count, most));
        }
    }

    /** Any other loop. */
    static final class Sequence<T> extends Source<T> {
        private final long size;
        private final Consumer<Consumer<T>> loop;

        Sequence(int sizing, long size, Consumer<Consumer<T>> loop) {
            super(sizing);
            this.size = size;
            this.loop = loop;
        }

        @Override
        void run(Consumer<T> sink) {
            loop.accept(sink);
        }

        @Override
        long size() {
            return size;
        }
    }
}
