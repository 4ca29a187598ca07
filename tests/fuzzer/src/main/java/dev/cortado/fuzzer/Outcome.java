package dev.cortado.fuzzer;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.Trial;

/**
 * How one program fared on one set of arguments.
 *
 * @param launched whether a kernel ran
 * @param detail the reason for a refusal, or what went wrong
 */
record Outcome(Verdict verdict, boolean launched, String detail) {
    enum Verdict {
        SAME_RESULT,
        SAME_EXCEPTION,
        REFUSED,
        /** A result, an array or an exception is not the JVM's. */
        WRONG,
        /** Cortado reported a failure of its own. */
        BROKEN;

        boolean isFailure() {
            return this == WRONG || this == BROKEN;
        }
    }

    /** Nothing else may use the executor meanwhile, since its launches are counted. */
    static Outcome of(GpuExecutor gpu, GpuSupplier<?> work) {
        Trial trial = Trial.of(work);
        long launches = gpu.stats().kernelLaunches();
        Verdict verdict;
        String detail = "";
        try {
            try {
                GpuFuture<?> future = gpu.submit(work);
                trial.requireSuccess(future, 0);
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
        return new Outcome(verdict, gpu.stats().kernelLaunches() > launches, detail);
    }
}
