package dev.cortado;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * Where one submission or replay spent its time, by the device's own events.
 *
 * @param steps in the order issued
 * @see GpuExecutor.Builder#profiling
 */
public record GpuProfile(List<Step> steps) {
    /** What a step did. */
    public enum Kind {
        KERNEL,
        LIBRARY_CALL,
        COPY_TO_DEVICE,
        COPY_TO_HOST
    }

    /**
     * One kernel, library call or copy.
     *
     * @param name a kernel's begins with its Java method's, and a library call's with its library's
     * @param bytes how much a copy moved, and otherwise zero
     */
    public record Step(Kind kind, String name, Duration time, long bytes) {}

    /** Takes a copy of {@code steps}. */
    public GpuProfile {
        steps = List.copyOf(steps);
    }

    /** Returns the sum of the steps' times. */
    public Duration total() {
        return steps.stream().map(Step::time).reduce(Duration.ZERO, Duration::plus);
    }

    /** Returns a line for each step. */
    @Override
    public String toString() {
        return steps.stream()
                .map(step -> String.format(Locale.ROOT, "%10.1f us  %s%s",
                        step.time.toNanos() / 1e3, step.name, step.bytes == 0 ? "" : ", " + step.bytes + " bytes"))
                .collect(Collectors.joining("\n"));
    }
}
