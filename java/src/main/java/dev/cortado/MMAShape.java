package dev.cortado;

/** The shape of one tensor-core product: M rows and N columns, summed over K. */
public enum MMAShape {
    /** For FP16 and BF16. */
    M16N8K16,
    /** For int8 and FP8. */
    M16N8K32
}
