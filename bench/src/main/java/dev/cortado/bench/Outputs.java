package dev.cortado.bench;

import dev.cortado.bench.workloads.Workload;
import java.lang.reflect.Array;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** Sums over a workload's output, which is an int[], a float[] or a double[]. */
final class Outputs {
    private static final int PIECES = 256;

    private Outputs() {}

    /** The norm of the difference from the JVM's output over the norm of that, where the JVM computed it. */
    static double relativeError(Workload<?> workload, Object actual) {
        Object expected = workload.output().heap();
        double difference = sumWhereComputed(workload, i -> square(element(actual, i) - element(expected, i)));
        return Math.sqrt(difference / sumWhereComputed(workload, i -> square(element(expected, i))));
    }

    /** As {@code checksum} in workloads.cuh. The weights make it depend on where each value is. */
    static double checksum(Object output) {
        long length = Array.getLength(output);
        return IntStream.range(0, PIECES).parallel()
                .mapToDouble(piece -> sum(length * piece / PIECES, length * (piece + 1) / PIECES,
                        i -> Math.abs(element(output, i)) * (1 + i % 7)))
                .sum();
    }

    private static double sumWhereComputed(Workload<?> workload, IntToDoubleFunction term) {
        long length = Array.getLength(workload.output().heap());
        int items = workload.items();
        return workload.jvmRanges().parallelStream()
                .mapToDouble(range -> sum(length * range.from() / items, length * range.until() / items, term))
                .sum();
    }

    private static double sum(long from, long until, IntToDoubleFunction term) {
        double sum = 0;
        for (int i = (int) from; i < until; i++) {
            sum += term.applyAsDouble(i);
        }
        return sum;
    }

    private static double square(double x) {
        return x * x;
    }

    private static double element(Object array, int i) {
        if (array instanceof float[] floats) {
            return floats[i];
        }
        return array instanceof int[] ints ? ints[i] : ((double[]) array)[i];
    }
}
