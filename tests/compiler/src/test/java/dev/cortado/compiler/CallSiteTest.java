package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** How the work's code and arguments are found, and when that compiles anew. */
class CallSiteTest extends DeviceTest {
    private final int[] a = in.ints(N);

    record Wrapped(int value) {}

    /** Submits while {@code LATE} is still zero, and again afterwards. */
    static final class Initialising {
        static final int[] EARLY = run();
        static final int LATE = Integer.parseInt("7");

        static int[] run() {
            try (GpuExecutor gpu = TestDevice.open()) {
                return gpu.submit(() -> ints(3, i -> i + LATE)).get();
            }
        }
    }

    static long[] scaled(int[] values, long factor) {
        return longs(values.length, i -> values[i] * factor);
    }

    private long compilationsOf(Runnable submissions) {
        explainsFirst = false;
        long before = gpu.stats().compilations();
        submissions.run();
        return gpu.stats().compilations() - before;
    }

    private GpuSupplier<int[]> mapped(IntUnaryOperator function) {
        return () -> ints(N, i -> function.applyAsInt(a[i]));
    }

    @Test
    void eachClassOfArgumentIsCompiledOnce() {
        IntFunction<IntUnaryOperator> adding = k -> v -> v + k;
        IntFunction<IntUnaryOperator> shifting = k -> v -> v << k;
        assertEquals(2, compilationsOf(() -> {
            for (int k = 0; k < 3; k++) {
                same(mapped(adding.apply(k)));
                same(mapped(shifting.apply(k)));
            }
        }));
    }

    @Test
    void aRefusalHoldsOnlyForTheArgumentsThatCausedIt() {
        refused(GpuException.Reason.UNSUPPORTED, mapped(v -> (int) System.nanoTime()));
        same(mapped(v -> -v));
    }

    @Test
    void plainLambdasAndMethodReferencesOfEveryKindArePassedIn() {
        Wrapped wrapped = new Wrapped(5);
        Supplier<Integer> bound = wrapped::value;
        Function<Wrapped, Integer> unbound = Wrapped::value;
        Function<Integer, Wrapped> constructor = Wrapped::new;
        Function<Integer, Integer> boxing = Integer::bitCount;
        IntFunction<Integer> onlyBoxing = Integer::valueOf;
        IntToLongFunction widening = Long::reverse;
        Function<Integer, Integer> composed = constructor.andThen(unbound).andThen(boxing);
        same(() -> longs(N, i -> composed.apply(a[i]) + bound.get() + onlyBoxing.apply(i) + widening.applyAsLong(i)));
    }

    @Test
    void fieldsOfTheJdksOwnObjectsAreReadAtEachSubmit() {
        AtomicInteger offset = new AtomicInteger();
        List<Integer> pair = List.of(3, 4);
        for (int round = 0; round < 2; round++) {
            offset.addAndGet(9);
            int[] expected = ints(N, i -> a[i] + offset.get() + pair.get(1));
            assertArrayEquals(expected, gpu.submit(() -> ints(N, i -> a[i] + offset.get() + pair.get(1))).get());
        }
    }

    @Test
    void workMayBeSubmittedWhileItsClassIsInitialised() {
        assertArrayEquals(new int[] {0, 1, 2}, Initialising.EARLY);
        assertArrayEquals(new int[] {7, 8, 9}, Initialising.run());
    }

    @Test
    void argumentsOfAMethodAreWidenedOrRejected() throws NoSuchMethodException {
        Method method = CallSiteTest.class.getDeclaredMethod("scaled", int[].class, long.class);
        assertArrayEquals(scaled(a, 'x'), gpu.<long[]>submitWithArgs(method, a, 'x').get());
        assertEquals("argument 2 of CallSiteTest.scaled must be long, and is Double",
                mismatch(method, a, 1.0));
        assertEquals("argument 1 of CallSiteTest.scaled must be int[], and is long[]",
                mismatch(method, new long[1], 1));
        assertEquals("CallSiteTest.scaled takes 2 arguments, and was given 0", mismatch(method));
    }

    private String mismatch(Method method, Object... args) {
        GpuException refusal = assertThrows(GpuException.class, () -> gpu.submitWithArgs(method, args));
        assertEquals(GpuException.Reason.TYPE_MISMATCH, refusal.getReason());
        return refusal.getMessage();
    }

    @Test
    void compilingNeedsLittleOfTheCallersStack() throws InterruptedException {
        int[][] result = new int[1][];
        Runnable submit = () -> result[0] = gpu.submit(() -> ints(N, i -> (int) Math.pow(2, i % 9))).get();
        Thread shallow = new Thread(null, submit, "shallow", 200 << 10);
        shallow.start();
        shallow.join();
        assertArrayEquals(ints(N, i -> 1 << (i % 9)), result[0]);
    }
}
