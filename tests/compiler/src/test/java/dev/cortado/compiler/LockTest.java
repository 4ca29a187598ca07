package dev.cortado.compiler;

import static dev.cortado.compiler.UnreachedCodeTest.map;

import dev.cortado.GpuException.Reason;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** A lock does nothing where no other thread can see its object, and is refused anywhere else. */
class LockTest extends DeviceTest {
    static final class Counter {
        private final Object lock = new Object();
        private int count;

        synchronized int add(int step) {
            return count += step;
        }

        int divide(int by) {
            synchronized (lock) {
                return count /= by;
            }
        }

        static synchronized int twice(int value) {
            return 2 * value;
        }
    }

    @Test
    void anObjectOfEachIteration() {
        int[] a = in.ints(N, 1, 99);
        sameInLaunches(1, () -> map(a, new int[a.length], value -> {
            Counter counter = new Counter();
            return counter.add(1000) + counter.divide(value);
        }));
    }

    @Test
    void aTotalInAnObjectOfTheWork() {
        int[] a = in.ints(N);
        same(() -> {
            Counter total = new Counter();
            for (int value : a) total.add(value);
            return total.count;
        });
    }

    @Test
    void anExceptionLeavesALockedBlock() {
        int[] a = in.ints(N, 0, 9);
        sameFault(ArithmeticException.class, () -> map(a, a, value -> new Counter().divide(value)));
        same(() -> map(a, a, value -> {
            try {
                return new Counter().divide(value);
            } catch (ArithmeticException e) {
                return -1;
            }
        }));
    }

    @Test
    void whatOtherThreadsCanSeeIsNotLocked() {
        int[] a = in.ints(N, 1, 99);
        Counter shared = new Counter();
        refused(Reason.UNSUPPORTED, () -> map(a, a, shared::add));
        refused(Reason.UNSUPPORTED, () -> map(a, a, shared::divide));
        refused(Reason.UNSUPPORTED, () -> map(a, a, Counter::twice));
        refused(Reason.UNSUPPORTED, () -> map(a, a, value -> (value > 50 ? shared : new Counter()).add(value)));
    }
}
