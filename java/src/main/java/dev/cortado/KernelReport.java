package dev.cortado;

import dev.cortado.internal.compile.Explanation;
import dev.cortado.internal.compile.MathMode;

/** What the compiler makes of a piece of work, whether it accepts it or not. Immutable. */
public final class KernelReport {
    private final Explanation explanation;

    private KernelReport(Explanation explanation) {
        this.explanation = explanation;
    }

    static KernelReport of(Object work, MathMode math) {
        return new KernelReport(Explanation.of(work, math));
    }

    /**
     * Returns one PTX module for each kernel that the work may launch, one after another. It is empty if the work is
     * refused or launches nothing.
     */
    public String ptx() {
        return explanation.ptx();
    }

    /** Returns, loop by loop and with source lines, what runs in parallel and why or why not, and any refusal. */
    @Override
    public String toString() {
        return explanation.text();
    }
}
