package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.cortado.GpuException;
import dev.cortado.GpuGraph;
import dev.cortado.GpuRunnable;
import dev.cortado.GpuStream;
import dev.cortado.testing.DeviceTest;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.function.Executable;

/** Holds operations against their Java definitions, inside a graph and outside one. */
abstract class OperationTest extends DeviceTest {
    /** Errors as fractions of the largest result. The first is far below what TF32 would give. */
    static final double SINGLE = 1e-5;

    static final double DOUBLE = 1e-13;

    /** Static, so that the snapshot of work which refers to its test does not reach it. */
    private static GpuStream stream;

    private final Random random = new Random(6);
    private final List<Executable> failures = new ArrayList<>();

    @BeforeEach
    final void openStream() {
        stream = gpu.newStream();
    }

    @AfterEach
    final void reportEveryFailure() {
        assertAll(failures);
    }

    /** Unlike the other libraries, cuDNN does not come with the CUDA toolkit. */
    final void skipWithoutCudnn() {
        float[] x = new float[1];
        try {
            gpu.launch(() -> Dnn.relu(1, x, x)).get();
        } catch (GpuException e) {
            assumeFalse(e.getKind() == GpuException.Kind.LIBRARY_MISSING, e.getMessage());
            throw e;
        }
    }

    /** The graph comes first, so that the library meets each shape for the first time during a capture. */
    final void agrees(String what, double tolerance, Object out, GpuRunnable work) {
        double[] before = values(out);
        work.run();
        double[] expected = values(out);
        check(what + " in a graph", () -> {
            restore(before, out);
            try (GpuGraph graph = stream.capture(work)) {
                requireLibraryCall(() -> graph.replay().get());
            }
            assertNear(expected, values(out), tolerance);
        });
        check(what, () -> {
            restore(before, out);
            requireLibraryCall(() -> stream.launch(work).get());
            assertNear(expected, values(out), tolerance);
        });
    }

    /** The JVM and the device both refuse the arguments with this message, and no library is called. */
    final void rejects(String message, GpuRunnable work) {
        assertEquals(message, assertThrows(IllegalArgumentException.class, work::run).getMessage());
        long calls = gpu.stats().libraryCalls();
        sameFault(IllegalArgumentException.class, () -> {
            work.run();
            return 0;
        });
        assertEquals(calls, gpu.stats().libraryCalls());
    }

    final float[] floats(int n) {
        float[] values = new float[n];
        restore(doubles(n), values);
        return values;
    }

    final double[] doubles(int n) {
        return random.doubles(n, -1, 1).toArray();
    }

    /** An output whose old contents must not show in the result. */
    static float[] poisoned(int n) {
        float[] values = new float[n];
        Arrays.fill(values, Float.NaN);
        return values;
    }

    static void assertNear(double[] expected, double[] actual, double tolerance) {
        double largest = Arrays.stream(expected).map(Math::abs).max().orElse(0);
        assertEquals(expected.length, actual.length);
        for (int i = 0; i < expected.length; i++) {
            assertTrue(Math.abs(expected[i] - actual[i]) <= tolerance * largest,
                    "element " + i + " is " + actual[i] + ", not " + expected[i]);
        }
    }

    static double[] values(Object array) {
        return IntStream.range(0, Array.getLength(array)).mapToDouble(i -> Array.getDouble(array, i)).toArray();
    }

    private static void restore(double[] values, Object array) {
        for (int i = 0; i < values.length; i++) {
            if (array instanceof float[] floats) {
                floats[i] = (float) values[i];
            } else {
                Array.setDouble(array, i, values[i]);
            }
        }
    }

    private void requireLibraryCall(Runnable action) {
        long calls = gpu.stats().libraryCalls();
        action.run();
        assertTrue(gpu.stats().libraryCalls() > calls, "no library was called");
    }

    private void check(String what, Runnable check) {
        try {
            check.run();
        } catch (RuntimeException | AssertionError e) {
            failures.add(() -> {
                throw new AssertionError(what + ": " + e.getMessage(), e);
            });
        }
    }
}
