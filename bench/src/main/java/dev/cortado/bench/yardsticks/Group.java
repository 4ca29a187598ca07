package dev.cortado.bench.yardsticks;

/** Rows that are summarised together. */
public enum Group {
    EVERYDAY("everyday", "Everyday"),
    POLY("poly", "Poly"),
    /** Their outer loops carry dependences, which makes them a different problem from the rest. */
    DEPENDENT("poly", "Poly's dependent kernels");

    private final String benchmark;
    private final String title;

    Group(String benchmark, String title) {
        this.benchmark = benchmark;
        this.title = title;
    }

    /** What selects it on the command line, and begins the name of its peers' script. */
    public String benchmark() {
        return benchmark;
    }

    public String title() {
        return title;
    }
}
