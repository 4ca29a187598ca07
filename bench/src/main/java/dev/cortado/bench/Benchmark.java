package dev.cortado.bench;

import java.util.List;
import java.util.function.Consumer;

/**
 * A group of related figures.
 *
 * @param name what selects it on the command line
 * @param needsGpu false if its figures mean something without one
 * @param references the CUDA C programs that it runs: {@code NAME.cu} among this package's resources
 * @param body measures, checks its answers, and reports rows
 */
record Benchmark(String name, boolean needsGpu, List<String> references, Consumer<Bench> body) {}
