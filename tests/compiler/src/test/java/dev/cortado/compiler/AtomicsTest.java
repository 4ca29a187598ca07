package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.longs;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.DoubleAccumulator;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Atomic variables and adders, made in the work or captured by it. */
class AtomicsTest extends DeviceTest {
    private final int[] a = in.ints(N, -999, 999);

    @Test
    void capturedOnesAreUpdatedInParallelAndWrittenBack() {
        assertEquals(tally(GpuSupplier::get), tally(work -> gpu.submit(work).get()));
        assertTrue(gpu.stats().kernelLaunches() > 0);
    }

    private String tally(Consumer<GpuSupplier<Object>> runner) {
        AtomicInteger positive = new AtomicInteger(5);
        AtomicLong least = new AtomicLong();
        AtomicBoolean isLarge = new AtomicBoolean();
        AtomicIntegerArray counts = new AtomicIntegerArray(16);
        AtomicLongArray sums = new AtomicLongArray(4);
        LongAdder sum = new LongAdder();
        DoubleAdder tenths = new DoubleAdder();
        LongAccumulator greatest = new LongAccumulator(Math::max, Long.MIN_VALUE);
        DoubleAccumulator lowest = new DoubleAccumulator(Math::min, 0);
        runner.accept(() -> {
            Arrays.stream(a).forEach(v -> {
                if (v > 0) positive.incrementAndGet();
                if (v > 990) isLarge.set(true);
                if (v % 3 == 0) tenths.add(0.1 * v);
                least.accumulateAndGet(v, Math::min);
                counts.getAndIncrement(v & 15);
                sums.addAndGet(v & 3, v);
                sum.add(v);
                greatest.accumulate(v);
                lowest.accumulate(v / 3.0);
            });
            return null;
        });
        return List.of(positive, least, isLarge, counts, sums, sum, tenths, greatest, lowest).toString();
    }

    @Test
    void aReferenceCarriesATotal() {
        same(() -> {
            AtomicReference<Long> total = new AtomicReference<>(3L);
            for (int v : a) total.accumulateAndGet((long) v, Long::sum);
            return total.getAndSet(null);
        });
    }

    @Test
    void aCounterIsACursor() {
        same(() -> {
            AtomicInteger next = new AtomicInteger();
            int[] kept = new int[N];
            Arrays.stream(a).filter(v -> v > 0).forEach(v -> kept[next.getAndIncrement()] = v);
            return kept;
        });
    }

    @Test
    void eachOperationGivesWhatTheJdksDoes() {
        same(() -> longs(N, i -> {
            AtomicInteger one = new AtomicInteger(a[i]);
            AtomicLongArray two = new AtomicLongArray(2);
            AtomicBoolean flag = new AtomicBoolean(i % 3 == 0);
            LongAdder adder = new LongAdder();
            adder.increment();
            long hash = one.getAndDecrement() + 3L * one.decrementAndGet() + 5L * one.getAndUpdate(v -> v % 4);
            hash = 31 * hash + one.compareAndExchange(1, 7) + (one.compareAndSet(2, 9) ? 100 : 0) + one.getAndSet(i);
            hash = 31 * hash + two.getAndAccumulate(i & 1, i, (p, q) -> p - q) + two.updateAndGet(0, v -> 3 * v);
            hash = 31 * hash + (flag.compareAndSet(false, i % 2 == 0) ? 1 : 0) + (flag.getAndSet(true) ? 2 : 0);
            return 31 * hash + one.intValue() + two.getAndAdd(1, 2) + adder.sumThenReset() + adder.sum();
        }));
    }
}
