package dev.cortado.bench.nests;

/** What combines a nest's terms over the indices that its output lacks. */
enum Reduction {
    /** The output has every index, so the nest is a map or a permutation. */
    NONE,
    SUM,
    MAX,
    MIN,
    /** The position of the first largest term, with the reduced indices flattened in the loops' order. */
    ARGMAX
}
