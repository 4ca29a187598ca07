package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.GpuFuture;
import dev.cortado.GpuStream;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Writes to static fields, and to the fields of objects that exist outside the work. */
class FieldWriteTest extends DeviceTest {
    static long calls;
    static int[] squares;

    private final int[] a = in.ints(N);
    private final double[] x = in.doubles(N);

    record Range(double low, double high) {}

    static final class State {
        long total;
        double level;
        int position;
        boolean isReady;
        double[] now;
        double[] next;
        Range range;
        State other;
        final int[] scratch = new int[3];

        void resize(int length) {
            if (now.length < length) now = new double[length];
        }

        void step() {
            for (int i = 1; i < now.length - 1; i++) next[i] = (now[i - 1] + now[i + 1]) / 2 + position;
            double[] old = now;
            now = next;
            next = old;
            position++;
        }
    }

    private State buffers() {
        State state = new State();
        state.now = x.clone();
        state.next = new double[N];
        return state;
    }

    @Test
    void aTotalInAFieldIsAReduction() {
        State s = new State();
        same(() -> {
            for (int v : a) s.total += v;
            return null;
        });
        same(() -> {
            for (int epoch = 0; epoch < 4; epoch++) {
                int over = 0;
                for (double v : x) if (v > s.level) over++;
                s.level += 0.1 * over / x.length;
            }
            return s;
        });
    }

    @Test
    void newArraysAndObjectsAreStored() {
        State s = buffers();
        for (int length : new int[] {5, 2 * N}) {
            same(() -> {
                s.resize(length);
                double high = 0;
                for (int i = 0; i < N; i++) high = Math.max(high, s.now[i] = -x[i]);
                s.range = new Range(0, high);
                s.other = s;
                return s.now;
            });
        }
    }

    @Test
    void buffersAreSwapped() {
        State s = buffers();
        same(() -> {
            for (int step = 0; step < 3; step++) s.step();
            return s.now;
        });
    }

    @Test
    void scratchSpaceKeepsWhatTheLastIterationLeft() {
        State s = new State();
        same(() -> doubles(N, i -> {
            for (int c = 0; c < 3; c++) s.scratch[c] = a[i] >> 8 * c & 255;
            s.level = x[i] + 1;
            return s.level * Math.max(s.scratch[0], s.scratch[2]);
        }));
    }

    @Test
    void oneObjectUnderTwoNamesIsWrittenOnce() {
        State first = new State();
        for (State second : new State[] {new State(), first}) {
            same(() -> {
                first.position = 3;
                second.position++;
                return doubles(N, i -> x[i] * first.position + second.position);
            });
        }
    }

    @Test
    void aConditionChoosesTheObjectThatIsWritten() {
        State even = new State();
        State odd = new State();
        same(() -> {
            int sum = 0;
            for (int v : a) sum += v;
            (sum % 2 == 0 ? even : odd).total = sum;
            return even.total - odd.total;
        });
    }

    @Test
    void whatIsSetUpOnFirstUseStopsNothingOnceItIs() {
        squares = new int[16];
        State s = new State();
        s.isReady = true;
        sameInLaunches(1, () -> doubles(N, i -> {
            if (squares == null) squares = new int[16];
            if (!s.isReady) {
                s.level = i;
                s.isReady = true;
            }
            return squares[a[i] & 15] + s.level;
        }));
    }

    @Test
    void aStaticFieldIsWritten() {
        calls = 5;
        int[] values = a;
        gpu.launch(() -> {
            for (int v : values) calls += v & 1;
        }).get();
        assertEquals(5 + Arrays.stream(a).filter(v -> v % 2 != 0).count(), calls);
    }

    @Test
    void workThatThrowsWritesNoField() {
        State s = buffers();
        sameFault(ArrayIndexOutOfBoundsException.class, () -> {
            s.step();
            return doubles(N, i -> s.now[a[i]]);
        });
    }

    @Test
    void laterWorkSeesTheWritesWithoutWaitingForThem() {
        State s = buffers();
        GpuStream stream = gpu.newStream();
        State expected = buffers();
        for (int step = 0; step < 5; step++) {
            stream.launch(s::step);
            expected.step();
        }
        assertArrayEquals(expected.now, stream.submit(() -> s.now.clone()).get());
        stream.launch(s::step);
        stream.synchronize();
        assertEquals(6, s.position);
    }

    @Test
    void aStreamThatWaitsAndAStageSeeThemToo() {
        State s = buffers();
        try (GpuStream other = gpu.newStream()) {
            other.waitFor(gpu.launch(s::step));
            assertEquals(1, other.submit(() -> s.position).get());
        }
        GpuFuture<Integer> last = gpu.submit(() -> s.now.clone()).thenApplyGpu(copy -> {
            s.next = copy;
            return s.position++;
        }).thenApplyGpu(before -> 10 * before + s.position);
        assertEquals(12, last.get());
    }

    @Test
    void aFieldThatTheWorkLeftAloneKeepsAnotherThreadsWrite() {
        State s = buffers();
        GpuStream stream = gpu.newStream();
        double[] values = x;
        GpuFuture<Void> work = stream.launch(() -> {
            int over = 0;
            for (double v : values) if (v > 2) over++;
            if (over > 0) s.level = 1;
            s.position = 1;
        });
        s.level = 7;
        GpuFuture<Void> next = stream.launch(() -> s.total = 9);
        boolean wasCancelled = next.cancel(false);
        assertEquals(wasCancelled, next.isCancelled());
        work.get();
        stream.synchronize();
        assertEquals("7.0 1 " + (wasCancelled ? 0 : 9), s.level + " " + s.position + " " + s.total);
    }

    @Test
    void aGraphIsRefused() {
        State s = buffers();
        GpuStream stream = gpu.newStream();
        double[] now = s.now;
        GpuException refusal = assertThrows(GpuException.class, () -> stream.capture(s::step));
        assertTrue(refusal.getMessage().contains("writes to an object outside"), refusal::getMessage);
        assertSame(now, s.now);
        assertTrue(gpu.explain(s::step).toString().contains("writes to an object outside"));
    }
}
