package dev.cortado.internal.models;

import dev.cortado.GpuKernel;
import java.util.DoubleSummaryStatistics;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;

/** Sums that are at least as accurate as the JDK's compensated ones, whose own recurrence has no parallel order. */
record DoubleSum(double sum, long count) {
    /** Whole numbers of this many bits add up exactly in a double, however many an array holds. */
    private static final int BITS = 22;

    private static final double UNIT = 1 << BITS;

    /** Scaling by a lesser exponent's reciprocal could overflow. */
    private static final int LEAST_EXPONENT = -900;

    /** The most terms of a range of longs that are worth their space in memory. */
    private static final int MOST_RECORDED = 1 << 28;

    /** The observer sees each term once. */
    static DoubleSum of(Flow<?, Double> terms, DoubleConsumer observer) {
        if (Translation.isRegrouping()) {
            Cell.OfDouble sum = new Cell.OfDouble();
            long count = observed(terms, observer, term -> sum.value += term);
            return new DoubleSum(sum.value, count);
        }
        if (!Translation.isSubmitted()) {
            DoubleSummaryStatistics asTheJdk = new DoubleSummaryStatistics();
            long count = observed(terms, observer, asTheJdk::accept);
            return new DoubleSum(asTheJdk.getSum(), count);
        }
        boolean canRecord = !Translation.isInLoop() && terms.isIndexed();
        if (canRecord && (terms.source() instanceof Source.Ints || terms.size() <= MOST_RECORDED)) {
            return inSlices(terms, observer);
        }
        return withErrors(terms, observer);
    }

    private static long observed(Flow<?, Double> terms, DoubleConsumer observer, Consumer<Double> sink) {
        return terms.runCounting(term -> {
            observer.accept(term);
            sink.accept(term);
        });
    }

    /**
     * Adds the terms in order, and the rounding errors of those additions apart. That needs no memory in one thread,
     * and is a running total and a reduction across threads.
     */
    private static DoubleSum withErrors(Flow<?, Double> terms, DoubleConsumer observer) {
        Cell.OfDouble sum = new Cell.OfDouble();
        Cell.OfDouble errors = new Cell.OfDouble();
        long count = observed(terms, observer, term -> {
            double next = sum.value + term;
            add(errors, error(sum.value, term, next));
            sum.value = next;
        });
        return new DoubleSum(Double.isFinite(errors.value) ? sum.value + errors.value : sum.value, count);
    }

    /** Finds the largest term, and then cuts each into three slices on a common scale, which are added in any order. */
    private static <S> DoubleSum inSlices(Flow<S, Double> terms, DoubleConsumer observer) {
        Cell.OfDouble largest = new Cell.OfDouble();
        Cell.OfLong count = new Cell.OfLong();
        Consumer<Double> measure = term -> {
            observer.accept(term);
            largest.value = Math.max(largest.value, Math.abs(term));
            count.value++;
        };
        Flow<?, Double> again = terms;
        if (terms.isPlain()) {
            terms.run(measure);
        } else {
            double[] recorded = new double[terms.capacity()];
            Cell.OfInt next = new Cell.OfInt();
            terms.source().run(position -> {
                Cell.OfDouble term = new Cell.OfDouble();
                terms.stages().accept(position, measure.andThen(it -> term.value = it));
                recorded[next.value++] = term.value;
            });
            again = Flow.range(0, recorded.length).convert(i -> recorded[i]);
        }
        double sum = slices(again, Math.max(Math.getExponent(largest.value), LEAST_EXPONENT));
        return new DoubleSum(sum, terms.known() == Source.EXACT ? terms.size() : count.value);
    }

    private static double slices(Flow<?, Double> terms, int exponent) {
        double scale = powerOfTwo(BITS - 1 - exponent);
        Cell.OfDouble high = new Cell.OfDouble();
        Cell.OfDouble middle = new Cell.OfDouble();
        Cell.OfDouble low = new Cell.OfDouble();
        terms.run(term -> {
            double scaled = term * scale;
            double first = Math.rint(scaled);
            double rest = (scaled - first) * UNIT;
            double second = Math.rint(rest);
            add(high, first);
            add(middle, second);
            add(low, rest - second);
        });
        double fraction = middle.value / UNIT;
        double sum = high.value + fraction;
        double corrected = sum + (error(high.value, fraction, sum) + low.value / UNIT);
        return Double.isFinite(high.value) ? corrected * powerOfTwo(exponent + 1 - BITS) : high.value;
    }

    private static double powerOfTwo(int exponent) {
        return Double.longBitsToDouble((long) (exponent + Double.MAX_EXPONENT) << 52);
    }

    /** Returns exactly what the rounded sum of two numbers lacks. */
    private static double error(double a, double b, double sum) {
        double partOfB = sum - a;
        return (a - (sum - partOfB)) + (b - partOfB);
    }

    @GpuKernel(reassociate = true)
    private static void add(Cell.OfDouble total, double term) {
        total.value += term;
    }
}
