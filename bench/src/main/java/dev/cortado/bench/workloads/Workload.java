package dev.cortado.bench.workloads;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuKernel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A computation written once, as plain Java, with its data. Running it again gives the same output.
 *
 * <p>Its outermost loop takes a range, so that the JVM can share the same source among its cores. The device is given
 * the whole range. workloads.cuh generates the same data for the CUDA C references.
 *
 * @param <O> the type of the array that it writes
 */
public abstract class Workload<O> {
    /** The number of iterations of the outermost loop. */
    final int n;

    final Operand<O> out;
    private final List<Operand<?>> inputs = new ArrayList<>();

    /** The least that any implementation must do. A fused multiply-add counts as two operations. */
    public record Cost(long bytes, long floatOperations) {}

    /** Iterations {@code from} until {@code until} of the outermost loop. */
    public record Range(int from, int until) {}

    Workload(int n, O out) {
        this.n = n;
        this.out = new Operand<>(out);
    }

    /** Called once the output on the heap is the JVM's. */
    public abstract Cost cost();

    abstract void run(int from, int until);

    /** What is submitted for Java's exact results. */
    public void run() {
        run(0, n);
    }

    /** What is submitted for fastMath. */
    @GpuKernel(fastMath = true)
    public final void runFast() {
        run();
    }

    /** The parts that the JVM computes, and that are checked: all of the work, unless that would take too long. */
    public List<Range> jvmRanges() {
        return split(n);
    }

    /** Computes {@link #jvmRanges} on all cores. */
    public void runOnJvm() {
        jvmRanges().parallelStream().forEach(range -> run(range.from(), range.until()));
    }

    /** The error allowed against the JVM, as the norm of the difference over the norm of the JVM's output. */
    public double tolerance(boolean fastMath) {
        return fastMath ? 1e-4 : 0;
    }

    /** Other ways to have Cortado do the same work, to compare with one submission. Each waits for its work. */
    public Map<String, Runnable> alternatives(GpuExecutor gpu) {
        return Map.of();
    }

    public final int items() {
        return n;
    }

    public final Operand<O> output() {
        return out;
    }

    public final List<Operand<?>> inputs() {
        return inputs;
    }

    final <T> Operand<T> input(T array) {
        Operand<T> operand = new Operand<>(array);
        inputs.add(operand);
        return operand;
    }

    /** Enough pieces of {@code 0..count} to keep every core busy. */
    static List<Range> split(int count) {
        int pieces = Math.min(count, 1024);
        return IntStream.range(0, pieces)
                .mapToObj(p -> new Range((int) ((long) count * p / pieces), (int) ((long) count * (p + 1) / pieces)))
                .toList();
    }

    /** About {@code samples} single iterations spread over {@code 0..count}, the first and last among them. */
    static List<Range> sample(int count, int samples) {
        return IntStream.range(0, samples)
                .map(s -> (int) ((count - 1L) * s / (samples - 1)))
                .distinct()
                .mapToObj(i -> new Range(i, i + 1))
                .toList();
    }
}
