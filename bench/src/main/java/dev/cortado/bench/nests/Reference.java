package dev.cortado.bench.nests;

import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.DoubleStream;

/** Computes single outputs of a nest on the JVM, with the order and the rounding of its source. */
public final class Reference {
    private static final int MAX_SAMPLES = 1024;
    private static final double TERMS_FOR_ALL_SAMPLES = 1 << 22;
    private static final double MAX_TERMS_FOR_ONE_SAMPLE = 1 << 25;

    private final Nest nest;
    private final Element type;
    private final boolean isBitForBit;
    private final int[] extents;
    private final int[] reduced;
    private final int[][] layouts;
    private final Function[] functions;
    private final int[] point;

    private Reference(Nest nest, boolean fastMath) {
        this.nest = nest;
        type = nest.type();
        extents = toArray(nest.extents());
        reduced = toArray(nest.reduced());
        layouts = nest.operands().stream().map(operand -> toArray(operand.layout())).toArray(int[][]::new);
        functions = nest.operands().stream().map(Tensor::function).toArray(Function[]::new);
        point = new int[extents.length];
        isBitForBit = type == Element.INT || (!fastMath && !List.of(functions).contains(Function.EXP));
    }

    /** The nest itself, or with shorter reduced loops if even one output would take the JVM over a second. */
    public static Nest checkable(Nest nest) {
        return nest.shrunk(nest.reduced(), MAX_TERMS_FOR_ONE_SAMPLE);
    }

    /** Says which of the sampled outputs is wrong, if one is. */
    public static Optional<String> mismatch(Nest nest, boolean fastMath, List<Double> samples) {
        Reference reference = new Reference(nest, fastMath);
        int[] positions = positions(nest);
        for (int sample = 0; sample < positions.length; sample++) {
            double actual = samples.get(sample);
            Totals totals = reference.reduce(positions[sample]);
            if (!reference.accepts(totals, actual)) {
                return Optional.of("out[" + positions[sample] + "] is " + actual + ", not " + reference.result(totals));
            }
        }
        return Optional.empty();
    }

    /** The last output, which is in a partial tile if any is, and others by chance. */
    static int[] positions(Nest nest) {
        int length = nest.length(nest.output());
        double affordable = Math.max(1, TERMS_FOR_ALL_SAMPLES / nest.volume(nest.reduced()));
        int count = (int) Math.min(Math.min(length, MAX_SAMPLES), affordable);
        Random random = new Random(nest.number());
        int[] positions = new int[count];
        for (int sample = 0; sample < count; sample++) {
            positions[sample] = sample == 0 || count == length ? length - 1 - sample : random.nextInt(length);
        }
        return positions;
    }

    /** What the terms of one output come to. */
    private static final class Totals {
        long terms;
        double inJavasOrder;
        long bestPosition;
        double inDoubles;
        double largestPartialSum;
    }

    private Totals reduce(int position) {
        locate(toArray(nest.output().layout()), position);
        locate(reduced, 0);
        Reduction reduction = nest.reduction();
        Triangle triangle = nest.triangle();
        Totals totals = new Totals();
        totals.inJavasOrder = switch (reduction) {
            case MAX, ARGMAX -> type.lowest();
            case MIN -> type.highest();
            default -> 0;
        };
        for (long step = 0, steps = (long) nest.volume(nest.reduced()); step < steps; step++, advance()) {
            if (triangle == null || triangle.contains(point)) {
                include(totals, reduction, term(), step);
            }
        }
        return totals;
    }

    private void include(Totals totals, Reduction reduction, double term, long step) {
        totals.terms++;
        switch (reduction) {
            case NONE -> totals.inJavasOrder = term;
            case MAX -> totals.inJavasOrder = Math.max(totals.inJavasOrder, term);
            case MIN -> totals.inJavasOrder = Math.min(totals.inJavasOrder, term);
            case ARGMAX -> {
                if (term > totals.inJavasOrder) {
                    totals.inJavasOrder = term;
                    totals.bestPosition = step;
                }
            }
            case SUM -> {
                totals.inJavasOrder = type.plus(totals.inJavasOrder, term);
                totals.inDoubles += term;
                totals.largestPartialSum = Math.max(totals.largestPartialSum, Math.abs(totals.inDoubles));
            }
        }
    }

    private double result(Totals totals) {
        if (totals.terms == 0 && !nest.inMemory()) {
            // The output is outside the triangle, and nothing has written it.
            return 0;
        }
        return nest.reduction() == Reduction.ARGMAX ? (double) totals.bestPosition : after(totals.inJavasOrder);
    }

    private boolean accepts(Totals totals, double actual) {
        boolean isSame = Double.compare(actual, result(totals)) == 0;
        if (isSame || isBitForBit || totals.terms == 0) {
            return isSame;
        }
        double total = totals.inJavasOrder;
        double slack = slack(totals);
        if (nest.reduction() == Reduction.ARGMAX) {
            locate(reduced, (int) actual);
            Triangle triangle = nest.triangle();
            boolean isVisited = actual >= 0 && actual < nest.volume(nest.reduced())
                    && (triangle == null || triangle.contains(point));
            return isVisited && term() >= total - slack;
        }
        // Java's order may be far from the true sum, and a regrouped one may be anywhere between the two.
        double other = nest.reduction() == Reduction.SUM ? totals.inDoubles : total;
        double low = Math.min(total, other) - slack;
        double high = Math.max(total, other) + slack;
        // Each function is monotonic on either side of zero.
        var range = DoubleStream.of(low, high, Math.max(low, Math.min(0, high))).map(this::after).summaryStatistics();
        double rounding = 4 * roundoff() * Math.abs(actual);
        return Double.isFinite(actual) && actual >= range.getMin() - rounding && actual <= range.getMax() + rounding;
    }

    /**
     * How far a total may be off, before the function that follows. A sum's rounding errors add up like a random walk,
     * and a long one has a bias too, which is taken to be like that of Java's order.
     */
    private double slack(Totals totals) {
        double usual = type == Element.FLOAT ? 1e-5 : 1e-13;
        if (nest.reduction() != Reduction.SUM) {
            return usual * Math.max(1, Math.abs(totals.inJavasOrder));
        }
        double scale = Math.max(1, totals.largestPartialSum);
        double bias = Math.min(2 * Math.abs(totals.inJavasOrder - totals.inDoubles), 0.01 * scale);
        return (10 * usual + 4 * roundoff() * Math.sqrt((double) totals.terms)) * scale + bias;
    }

    private double roundoff() {
        return type == Element.FLOAT ? 0x1p-24 : 0x1p-53;
    }

    private double after(double total) {
        return nest.output().function().apply(type, total);
    }

    private double term() {
        double term = operand(0);
        for (int place = 1; place < layouts.length; place++) {
            term = nest.adds() ? type.plus(term, operand(place)) : type.times(term, operand(place));
        }
        return term;
    }

    private double operand(int place) {
        int position = 0;
        for (int index : layouts[place]) {
            position = position * extents[index] + point[index];
        }
        return functions[place].apply(type, Inputs.value(type, place, position));
    }

    /** Sets those indices from a position in an array that has them as its layout. */
    private void locate(int[] layout, int position) {
        int rest = position;
        for (int place = layout.length - 1; place >= 0; place--) {
            point[layout[place]] = rest % extents[layout[place]];
            rest /= extents[layout[place]];
        }
    }

    private void advance() {
        for (int place = reduced.length - 1; place >= 0; place--) {
            int index = reduced[place];
            if (++point[index] < extents[index]) {
                return;
            }
            point[index] = 0;
        }
    }

    private static int[] toArray(List<Integer> values) {
        return values.stream().mapToInt(Integer::intValue).toArray();
    }
}
