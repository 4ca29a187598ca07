package dev.cortado;

import dev.cortado.internal.compile.Explanation;
import dev.cortado.internal.compile.MathMode;

/** What the compiler makes of a piece of work, whether it accepts it or not. Immutable. */
public final class KernelReport {
    private final Explanation explanation;

    private KernelReport(Explanation explanation) {
        this.explanation = explanation;
    }

    static KernelReport of(Object work, MathMode math, long context) {
        return new KernelReport(Explanation.of(work, math, context));
    }

    /**
     * Returns one PTX module for each kernel that the work may launch, one after another. It is empty if the work
     * cannot be compiled or has no kernel.
     */
    public String ptx() {
        return explanation.ptx();
    }

    /**
     * Returns, loop by loop and with source lines, what runs in parallel and why or why not; then the kernels, waits
     * and copies for the arguments that the work had; and any refusal. The wording may change between releases.
     */
    @Override
    public String toString() {
        return explanation.text();
    }
}
