package dev.cortado.internal.models;

import dev.cortado.GpuKernel;
import java.util.DoubleSummaryStatistics;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.LongSupplier;

/** Sums that are at least as accurate as the JDK's compensated ones, whose own recurrence has no parallel order. */
record DoubleSum(double sum, long count) {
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
        LongSupplier largest = () -> largestExponent(terms);
        // The terms are computed twice here, because a running total is parallel only with one to an iteration.
        if ((canRecord || !terms.isIndexed()) && Translation.canRehearse(largest)) {
            int exponent = (int) Translation.rehearse(largest);
            Slices slices = new Slices(exponent);
            long count = observed(terms, observer, slices::add);
            return new DoubleSum(slices.sum(), count);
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

    /** Computes each term once, while finding the largest, and adds them in a second loop. */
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
        Slices slices = new Slices(Math.getExponent(largest.value));
        again.run(slices::add);
        return new DoubleSum(slices.sum(), terms.known() == Source.EXACT ? terms.size() : count.value);
    }

    private static int largestExponent(Flow<?, Double> terms) {
        Cell.OfDouble largest = new Cell.OfDouble();
        terms.run(term -> largest.value = Math.max(largest.value, Math.abs(term)));
        return Math.getExponent(largest.value);
    }

    /** Returns exactly what the rounded sum of two numbers lacks. */
    static double error(double a, double b, double sum) {
        double partOfB = sum - a;
        return (a - (sum - partOfB)) + (b - partOfB);
    }

    @GpuKernel(reassociate = true)
    static void add(Cell.OfDouble total, double term) {
        total.value += term;
    }
}
