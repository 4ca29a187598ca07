package dev.cortado.bench;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a trial went.
 *
 * @param seconds NaN if the work did not run to its end
 * @param problem why the figure is missing or does not count
 * @param kernels empty unless the work was profiled
 * @param evidence what is checked once all timing is over: a row's checksum and its tolerance, or a nest's samples
 */
record Measurement(
        Trial trial, double seconds, @Nullable String problem, List<KernelTime> kernels, List<Double> evidence)
        implements Serializable {
    static Measurement failed(Trial trial, String problem) {
        return new Measurement(trial, Double.NaN, problem, List.of(), List.of());
    }

    Measurement withWrongAnswer(String detail) {
        return new Measurement(trial, seconds, "wrong answer: " + detail, kernels, evidence);
    }

    boolean counts() {
        return problem == null;
    }
}
