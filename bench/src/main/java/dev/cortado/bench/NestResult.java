package dev.cortado.bench;

import dev.cortado.bench.nests.Ceilings;
import dev.cortado.bench.nests.Nest;
import dev.cortado.bench.nests.Reference;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** A nest's measurement beside its floor. */
record NestResult(Nest nest, Ceilings.Floor floor, Measurement measurement) {
    static NestResult of(Nest nest, Ceilings ceilings, Measurement measurement) {
        return new NestResult(nest, ceilings.floor(nest, measurement.trial().mode().isFast()), measurement);
    }

    /** Holds its samples against the JVM, which can take seconds. */
    NestResult checked() {
        if (!measurement.counts()) {
            return this;
        }
        List<Double> samples = measurement.evidence();
        return Reference.mismatch(Reference.checkable(nest), measurement.trial().mode().isFast(), samples)
                .map(mismatch -> new NestResult(nest, floor, measurement.withWrongAnswer(mismatch)))
                .orElse(this);
    }

    /** Its time over its floor. A nest that has no right answer is infinitely far from its floor. */
    double ratio() {
        return measurement.counts() ? measurement.seconds() / floor.seconds() : Double.POSITIVE_INFINITY;
    }

    @Override
    public String toString() {
        String kernels = measurement.kernels().stream()
                .map(kernel -> kernel.name() + (kernel.count() > 1 ? " x" + kernel.count() : ""))
                .collect(Collectors.joining(" "));
        return String.format(Locale.ROOT, "%3d %7s %7s ms, floor %6s (%s) | %s | %s",
                nest.number(),
                measurement.counts() ? String.format(Locale.ROOT, "%.1fx", ratio()) : "failed",
                Figures.milliseconds(measurement.seconds()),
                Figures.milliseconds(floor.seconds()),
                floor.cause(),
                nest,
                measurement.counts() ? kernels : (measurement.problem() + " " + kernels).strip());
    }
}
