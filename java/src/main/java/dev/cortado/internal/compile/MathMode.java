package dev.cortado.internal.compile;

/** How far a compilation's floating-point arithmetic may stray from Java's. Each mode allows all that the last does. */
public enum MathMode {
    EXACT,
    REASSOCIATE,
    FAST
}
