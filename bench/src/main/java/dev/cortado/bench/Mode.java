package dev.cortado.bench;

/** How floating-point work is compiled. */
enum Mode {
    EXACT("exact", ""),
    FAST("fastMath", "-fast");

    private final String label;

    /** What follows a row's name in the record of a run. */
    final String suffix;

    Mode(String label, String suffix) {
        this.label = label;
        this.suffix = suffix;
    }

    boolean isFast() {
        return this == FAST;
    }

    @Override
    public String toString() {
        return label;
    }
}
