package dev.cortado.bench.yardsticks;

import dev.cortado.GpuRunnable;
import java.util.List;
import java.util.stream.Stream;

/**
 * One row of a comparison with PyTorch, CuPy and JAX. Tolerances are shares of an array's largest element.
 *
 * @param tiny sizes for the simulator
 * @param middle sizes that the JVM finishes in a fraction of a second
 * @param full the sizes that are timed
 * @param tolerance for exact results. Zero asks for the JVM's bits, and only transcendental functions have another.
 * @param sensitivity how far regrouping may move the result, if that is further than is usual for its type
 */
public record Case(
        String name,
        Group group,
        Sizes tiny,
        Sizes middle,
        Sizes full,
        double tolerance,
        double sensitivity,
        Setup setup) {
    public static final List<Case> ALL = Stream.concat(EverydayCases.ALL.stream(), PolyCases.ALL.stream()).toList();

    /** Makes a row's arrays, and returns the work on them. */
    public interface Setup {
        GpuRunnable work(Data data, int[] sizes);
    }

    public static Case named(String name) {
        return ALL.stream().filter(row -> row.name.equals(name)).findFirst().orElseThrow();
    }

    public GpuRunnable work(Data data, Sizes sizes) {
        return setup.work(data, sizes.toArray());
    }

    /** The tolerance for an array from fastMath or from a peer, which both regroup and fuse. */
    public double looseTolerance(Object array) {
        return Math.max(sensitivity, array instanceof float[] ? 1e-4 : array instanceof double[] ? 1e-9 : 0);
    }
}
