package dev.cortado;

import static dev.cortado.Kernels.mix;
import static dev.cortado.Kernels.ramp;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Kept data beside a twin on which the JVM makes the same calls. Each call returns a check to be made later. */
final class KeptModel {
    private static final int LENGTH = 70;

    private final GpuExecutor gpu;
    private final List<GpuStream> streams;
    private final Data data = new Data();
    private final Data twin = new Data();
    private GpuResidency kept;

    static final class Counter {
        int count;
    }

    static final class Data {
        final int[] flat = ramp(LENGTH, 1);
        final int[][] rows = {ramp(LENGTH, 2), ramp(LENGTH, 3), ramp(LENGTH, 4)};
        final Counter[] counters = new Counter[LENGTH];

        Data() {
            Arrays.setAll(counters, at -> new Counter());
        }

        int mixRows() {
            for (int[] row : rows) Kernels.mixFrom(row, flat);
            return Kernels.sum(rows[1]);
        }

        int count(int k) {
            for (int i = 0; i < LENGTH; i++) counters[i].count = counters[i].count * 7 + flat[i] + k;
            return Kernels.sum(flat);
        }

        int[] everything() {
            return new int[] {
                Arrays.hashCode(flat),
                Arrays.deepHashCode(rows),
                Arrays.stream(counters).mapToInt(it -> it.count).reduce(0, (a, b) -> 31 * a + b)
            };
        }
    }

    KeptModel(GpuExecutor gpu, List<GpuStream> streams) {
        this.gpu = gpu;
        this.streams = streams;
        kept = gpu.keep(data);
    }

    synchronized Runnable call(Random random) {
        GpuStream stream = streams.get(random.nextInt(streams.size()));
        int k = random.nextInt();
        int at = random.nextInt(3);
        Data own = data;
        int[] row = data.rows[at];
        Counter counter = data.counters[at];
        int[][] two = {data.rows[2], data.rows[0]};
        return switch (random.nextInt(14)) {
            case 0, 1 -> expect(stream.submit(() -> Kernels.sum(mix(own.flat, k))), Kernels.sum(mix(twin.flat, k)));
            case 2, 3 -> expect(stream.submit(own::mixRows), twin.mixRows());
            case 4, 5 -> expect(stream.submit(() -> own.count(k)), twin.count(k));
            case 6, 7 -> expect(stream.submit(() -> Kernels.sum(mix(row, k))), Kernels.sum(mix(twin.rows[at], k)));
            case 8 -> expect(stream.submit(() -> Kernels.sum(ramp(LENGTH, counter.count))),
                    Kernels.sum(ramp(LENGTH, twin.counters[at].count)));
            case 9 -> expect(stream.submit(() -> Kernels.sum(mix(two[1], k)) + Kernels.sum(two[0])),
                    Kernels.sum(mix(twin.rows[0], k)) + Kernels.sum(twin.rows[2]));
            case 10 -> expect(stream.submit(() -> onlyOnJvm(row)),
                    onlyOnJvm(twin.rows[at]));
            case 11 -> write(at, k);
            case 12 -> check();
            default -> keepAgain();
        };
    }

    private static int onlyOnJvm(int[] values) {
        return Arrays.toString(Kernels.recurrence(values)).hashCode();
    }

    private Runnable write(int at, int k) {
        Kernels.fill(data.rows[at], k);
        Kernels.fill(twin.rows[at], k);
        kept.write(data.rows[at]);
        return () -> {};
    }

    private Runnable keepAgain() {
        GpuResidency old = kept;
        kept = gpu.keep(data);
        old.close();
        return check();
    }

    /** Whatever residency is open, or none, the heap is to be up to date. */
    synchronized Runnable check() {
        if (kept.bytes() > 0) {
            kept.toHost().get();
        }
        assertArrayEquals(twin.everything(), data.everything());
        return () -> {};
    }

    private static Runnable expect(GpuFuture<Integer> future, int expected) {
        return () -> assertEquals(expected, future.get());
    }
}
