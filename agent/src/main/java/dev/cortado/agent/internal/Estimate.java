package dev.cortado.agent.internal;

/** A ratio that follows observations. Large calls count for more than small ones, and late ones more than early. */
final class Estimate {
    private final double leastWeight;
    private double value;
    private double weight;

    /** {@code weight} is the size of a call that would count as much as the guess. */
    Estimate(double guess, double weight) {
        this.value = guess;
        this.weight = weight;
        leastWeight = weight;
    }

    double value() {
        return value;
    }

    /** The mean is geometric, since one call in the interpreter or across a pause can be off by a factor of 50. */
    void observe(double nanos, double size) {
        if (nanos > 0 && size > 0) {
            value *= Math.pow(nanos / size / value, size / (size + weight));
            // A giant call is forgotten in time, or it would outweigh all later ones for good.
            weight = Math.max(leastWeight, Math.max(size, weight * 0.9));
        }
    }
}
