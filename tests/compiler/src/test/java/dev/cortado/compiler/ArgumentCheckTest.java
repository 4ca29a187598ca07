package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Reason;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.text.MessageFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.junit.jupiter.api.Test;

/** An exception that leaves the work is the JVM's, whatever it is built from. */
class ArgumentCheckTest extends DeviceTest {
    private static final int BAD = 700;

    enum Problem { TOO_SMALL, TOO_LARGE }

    record Interval(float low, int high) {}

    interface Check {
        void of(int index, double value);
    }

    static final class OutOfRange extends RuntimeException {
        private static final long serialVersionUID = 1L;
        static int constructed;

        final transient List<Object> context = new ArrayList<>();
        final Problem problem;

        OutOfRange(Problem problem, Object... arguments) {
            this.problem = problem;
            context.addAll(List.of(arguments));
            constructed++;
        }

        Object first() {
            return context.get(0);
        }

        @Override
        public String getMessage() {
            return problem + ": " + context;
        }
    }

    static double[] roots(double[] a, Check check) {
        double[] out = new double[a.length];
        for (int i = 0; i < a.length; i++) {
            check.of(i, a[i]);
            out[i] = Math.sqrt(a[i]);
        }
        return out;
    }

    private GpuSupplier<double[]> failing(Check check) {
        double[] a = in.doubles(N);
        a[BAD] = -0.1;
        a[BAD + 200] = -7;
        return () -> roots(a, check);
    }

    /** The check costs valid data no launch, and gives the JVM's exception for the first value that is negative. */
    private Throwable arrives(Class<? extends Throwable> type, Check check) {
        double[] valid = in.doubles(N);
        sameInLaunches(1, () -> roots(valid, check));
        GpuSupplier<double[]> work = failing(check);
        sameFault(type, work);
        return assertThrows(GpuException.class, () -> gpu.submit(work).get()).getCause();
    }

    private static void require(boolean holds, String message) {
        if (!holds) throw new IllegalArgumentException(message);
    }

    @Test
    void numbersOfEveryType() {
        arrives(IllegalArgumentException.class, (i, x) -> require(x >= 0, x + " is negative, as " + x + " shows"));
        arrives(IllegalArgumentException.class, (i, x) -> require(x >= 0, (float) x + " at " + (long) i));
        arrives(IllegalArgumentException.class, (i, x) -> require(x >= 0, "bits " + Double.doubleToRawLongBits(x)));
        arrives(IllegalArgumentException.class, (i, x) -> require(x >= 0, (char) i + "\ufdd0" + (i > 5)));
        arrives(IllegalArgumentException.class, (i, x) -> require(x >= 0, Integer.toHexString(i)));
    }

    @Test
    void manyNumbers() {
        double limit = in.doubles(1)[0] - 2;
        arrives(IllegalArgumentException.class, (i, x) -> {
            if (x < 0) throw new IllegalArgumentException("a[" + i + "] = " + x + ", " + 2 * x + " under " + limit);
        });
    }

    @Test
    void formats() {
        String name = new StringBuilder("radi").append("us").toString();
        arrives(IllegalArgumentException.class, (i, x) -> require(x >= 0, String.format("%s is %.3f", name, x)));
        arrives(IllegalStateException.class, (i, x) -> {
            if (x < 0) throw new IllegalStateException(String.format(Locale.GERMANY, "%2$s: %1$+,010.2f", x, name));
        });
        arrives(IllegalStateException.class, (i, x) -> {
            if (x < 0) throw new IllegalStateException(MessageFormat.format("{0} of {1}", i, Problem.TOO_SMALL));
        });
        arrives(IllegalStateException.class, (i, x) -> {
            if (x < 0) throw new IllegalStateException(Interval.class.getSimpleName() + new Interval((float) x, i));
        });
    }

    @Test
    void aFormatThatThrowsIsNotPassedOver() {
        double[] valid = in.doubles(N);
        refused(Reason.UNSUPPORTED, () -> roots(valid, (i, x) -> require(x >= 0, String.format("%d", x))));
        refused(Reason.UNSUPPORTED, failing((i, x) -> {
            if (x < 0) throw new IllegalStateException(String.format("%d", x));
        }));
    }

    @Test
    void fieldsAndContexts() {
        OutOfRange thrown = (OutOfRange) arrives(OutOfRange.class, (i, x) -> {
            if (x < 0) throw new OutOfRange(Problem.TOO_SMALL, x, 0, "root");
        });
        assertEquals(Problem.TOO_SMALL, thrown.problem);
        assertEquals(List.of(-0.1, 0, "root"), thrown.context);
    }

    private static OutOfRange tooSmall(int index) {
        return new OutOfRange(index > BAD ? Problem.TOO_LARGE : Problem.TOO_SMALL, index);
    }

    @Test
    void anExceptionFromAFactory() {
        arrives(OutOfRange.class, (i, x) -> {
            if (x < 0) throw tooSmall(i);
        });
    }

    @Test
    void causes() {
        Check wrapping = (i, x) -> {
            try {
                Objects.checkIndex(x < 0 ? -1 : 0, 3);
            } catch (IndexOutOfBoundsException e) {
                throw new IllegalStateException("wrapped: " + e.getMessage(), e);
            }
        };
        Throwable cause = arrives(IllegalStateException.class, wrapping).getCause();
        Throwable expected = assertThrows(IllegalStateException.class, () -> wrapping.of(0, -1)).getCause();
        assertEquals(expected.toString(), cause.toString());
        assertEquals(expected.getStackTrace()[0].getLineNumber(), cause.getStackTrace()[0].getLineNumber());

        Throwable outer = arrives(ArithmeticException.class, (i, x) -> {
            try {
                if (x < 0) throw new OutOfRange(Problem.TOO_SMALL, x);
            } catch (OutOfRange e) {
                throw (ArithmeticException) new ArithmeticException("got " + e.first()).initCause(e);
            }
        });
        assertEquals("TOO_SMALL: [-0.1]", outer.getCause().getMessage());
    }

    @Test
    void anArrayThatTheWorkHasWrittenIsNotPrintedAsItWas() {
        int[] seen = new int[1];
        sameOrRefused(() -> {
            seen[0] = 5;
            throw new IllegalStateException(java.util.Arrays.toString(seen));
        });
        assertArrayEquals(new int[1], seen);
    }

    @Test
    void explainRunsNoConstructor() {
        int before = OutOfRange.constructed;
        int size = in.opaque(-1);
        String text = gpu.explain(() -> {
            if (size < 0) throw new OutOfRange(Problem.TOO_SMALL, size);
            return size;
        }).toString();
        assertTrue(text.contains("throws " + OutOfRange.class.getName()), text);
        assertFalse(text.contains("refused"), text);
        assertEquals(before, OutOfRange.constructed);
    }
}
