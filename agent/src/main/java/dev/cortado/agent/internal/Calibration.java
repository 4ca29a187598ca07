package dev.cortado.agent.internal;

import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Departure;
import dev.cortado.internal.compile.DiscreetSite;
import dev.cortado.internal.compile.Terms;
import java.lang.invoke.MethodType;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Measures a {@link Machine} with one kernel, sent the way that calls are. Each cost is found by growing one size until
 * it shows, so that a slow device is measured as quickly as a fast one.
 */
final class Calibration implements Terms {
    private static final int FEW = 64;
    private static final int REPEATS = 3;
    private static final double NOTICEABLE_NANOS = 1e6;
    private static final int MOST_ELEMENTS = 1 << 22;
    private static final int MOST_ROUNDS = 1 << 20;
    private static final int MOST_STEPS = 1 << 8;

    private final Streams streams;
    private final DiscreetSite site;

    private record Trial(int size, Demand demand, double nanos) {}

    Calibration(Streams streams) {
        this.streams = streams;
        MethodType type = MethodType.methodType(
                void.class, int[].class, int[].class, int[].class, int.class, int.class, int.class);
        site = new DiscreetSite(Calibration.class, "churn", type, true, this);
    }

    static void churn(int[] table, int[] from, int[] to, int count, int rounds, int steps) {
        for (int step = 0; step < steps; step++) {
            for (int i = 0; i < count; i++) {
                int value = from[count - 1 - i] + table[0];
                for (int round = 0; round < rounds; round++) {
                    value = value * value + round;
                }
                to[i] = value + step + 1;
            }
            int[] swapped = from;
            from = to;
            to = swapped;
        }
    }

    Machine measure() {
        Trial least = time(0, arguments(FEW, FEW, FEW, 1, 1));
        Trial steps = grow(4, MOST_STEPS, least, size -> arguments(FEW, FEW, FEW, 1, size));
        Trial read = grow(1 << 16, MOST_ELEMENTS, least, size -> arguments(size, FEW, FEW, 1, 1));
        Trial written = grow(1 << 14, MOST_ELEMENTS, least, size -> arguments(FEW, size, FEW, 1, 2));
        Trial deep = grow(16, MOST_ROUNDS, least, size -> arguments(FEW, FEW, FEW, size, 1));
        int rounds = deep.size / 4;
        IntFunction<Object[]> ofWidth = size -> arguments(FEW, size, size, rounds, 1);
        Trial wide = grow(4 * FEW, MOST_ELEMENTS / 16, deep, ofWidth);
        // Noise can end the growth at a kernel to which the cost model gives no time, and so no speed.
        while (wide.demand.work().kernelSeconds() == 0 && wide.size < MOST_ELEMENTS) {
            wide = time(4 * wide.size, ofWidth.apply(4 * wide.size));
        }
        Trial wideAndShallow = time(0, arguments(FEW, wide.size, wide.size, 1, 1));
        return new Machine(
                least.nanos,
                excess(steps, least) / steps.demand.work().commands(),
                excess(read, least) / read.demand.readBytes(),
                excess(written, least) / written.demand.writtenBytes(),
                excess(wide, wideAndShallow) / wide.demand.work().kernelSeconds());
    }

    /** Noise must not make anything free. */
    private static double excess(Trial trial, Trial base) {
        return Math.max(trial.nanos - base.nanos, trial.nanos / 4);
    }

    private static Object[] arguments(int tableLength, int length, int count, int rounds, int steps) {
        return new Object[] {new int[tableLength], new int[length], new int[length], count, rounds, steps};
    }

    private Trial grow(int first, int last, Trial base, IntFunction<Object[]> arguments) {
        Trial trial = time(first, arguments.apply(first));
        while (trial.size < last && trial.nanos < 2 * base.nanos + NOTICEABLE_NANOS) {
            trial = time(4 * trial.size, arguments.apply(4 * trial.size));
        }
        return trial;
    }

    private Trial time(int size, Object[] arguments) {
        long best = Long.MAX_VALUE;
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            Call call = site.compile(arguments);
            long start = System.nanoTime();
            Background.beforeExit(() -> streams.run(call, 0));
            best = Math.min(best, System.nanoTime() - start);
        }
        return new Trial(size, Demand.of(site.compile(arguments)), (double) best);
    }

    @Override
    public Set<Departure> allowed() {
        return Set.of();
    }

    @Override
    public byte @Nullable [] classFile(Class<?> type) {
        return null;
    }

    @Override
    public boolean wasDefinedFrom(Class<?> type, byte[] file) {
        return true;
    }

    @Override
    public boolean awaitsInitialiser(Class<?> type) {
        return false;
    }
}
