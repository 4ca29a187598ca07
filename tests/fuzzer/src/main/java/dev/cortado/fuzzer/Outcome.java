package dev.cortado.fuzzer;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuProfile;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.Prediction;
import dev.cortado.testing.TestDevice;
import dev.cortado.testing.Trial;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * How one program fared on one set of arguments.
 *
 * @param launched whether a kernel ran
 * @param kernels the kinds of kernel behind a right result, such as {@code vector} or {@code tiled}
 * @param detail the reason for a refusal, or what went wrong
 */
record Outcome(Verdict verdict, boolean launched, Set<String> kernels, String detail) {
    enum Verdict {
        SAME_RESULT,
        SAME_EXCEPTION,
        REFUSED,
        /** A result, an array or an exception is not the JVM's, or the run is not what {@code explain} said. */
        WRONG,
        /** Cortado reported a failure of its own. */
        BROKEN;

        boolean isFailure() {
            return this == WRONG || this == BROKEN;
        }
    }

    /** An executor whose profiles say which kernels ran. */
    static GpuExecutor executor() {
        return GpuExecutor.builder().device(TestDevice.get()).profiling(true).open();
    }

    /** Nothing else may use the {@link #executor} meanwhile, since its launches are counted. */
    static Outcome of(GpuExecutor gpu, GpuSupplier<?> work) {
        Trial trial = Trial.of(work);
        long launches = gpu.stats().kernelLaunches();
        Verdict verdict;
        Set<String> kernels = Set.of();
        String detail = "";
        try {
            try {
                GpuFuture<?> future = Prediction.submit(gpu, work);
                trial.requireSuccess(future, 0);
                kernels = kinds(future.profile());
                verdict = Verdict.SAME_RESULT;
            } catch (GpuException e) {
                if (e.getKind() == GpuException.Kind.REJECTED) {
                    trial.requireInputsUntouched();
                    verdict = Verdict.REFUSED;
                    detail = e.getReason() + ": " + e.getMessage();
                } else {
                    trial.requireSameFault(e);
                    verdict = Verdict.SAME_EXCEPTION;
                }
            }
        } catch (AssertionError | RuntimeException e) {
            boolean answered = !(e instanceof RuntimeException)
                    || (e instanceof GpuException failure && failure.getKind() == GpuException.Kind.KERNEL_THREW);
            verdict = answered ? Verdict.WRONG : Verdict.BROKEN;
            detail = e + (trial.thrown() == null ? "" : " (the JVM threw " + trial.thrown() + ")");
        }
        return new Outcome(verdict, gpu.stats().kernelLaunches() > launches, kernels, detail);
    }

    /**
     * A kernel's name is its method's and then its kind, with a number if the plan has several. A joined kernel has the
     * kinds of its parts, and "and" or "then".
     */
    private static Set<String> kinds(GpuProfile profile) {
        return profile.steps().stream()
                .filter(step -> step.kind() == GpuProfile.Kind.KERNEL)
                .flatMap(step -> Arrays.stream(step.name().replaceAll("_(and|then)_", " $1 ").split(" ")))
                .map(name -> name.substring(name.indexOf('_') + 1).replaceAll("\\d+$", ""))
                .collect(Collectors.toSet());
    }
}
