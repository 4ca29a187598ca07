package dev.cortado.bench;

import dev.cortado.bench.workloads.Workload;
import java.lang.reflect.Array;
import java.util.Optional;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** Sums and comparisons over an output, which is a byte[], an int[], a float[] or a double[]. Bytes are unsigned. */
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

    /**
     * Describes the first element that is further from the expected one than the tolerance, which is a share of the
     * largest expected element. A tolerance of zero asks for the same bits. Nothing matches what is not finite.
     */
    static Optional<String> mismatch(Object expected, Object actual, double tolerance) {
        int length = Array.getLength(expected);
        double largest = IntStream.range(0, length).parallel()
                .mapToDouble(i -> Math.abs(element(expected, i)))
                .max()
                .orElse(0);
        if (!Double.isFinite(largest)) {
            return Optional.of("an element is " + largest);
        }
        double slack = tolerance * largest;
        return IntStream.range(0, length).parallel()
                .filter(i -> !agree(element(expected, i), element(actual, i), slack))
                .boxed()
                .findFirst()
                .map(i -> "element " + i + " is " + element(actual, i) + ", not " + element(expected, i));
    }

    private static boolean agree(double expected, double actual, double slack) {
        return slack == 0 ? Double.compare(expected, actual) == 0 : Math.abs(expected - actual) <= slack;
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
        if (array instanceof byte[] bytes) {
            return Byte.toUnsignedInt(bytes[i]);
        }
        return array instanceof int[] ints ? ints[i] : ((double[]) array)[i];
    }
}
