package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.GpuFuture;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** An initialiser that throws matters only where its class is reached. Each test has classes of its own. */
class FailedInitialiserTest extends DeviceTest {
    static int fail() {
        throw new IllegalStateException("not configured");
    }

    private static Throwable causeOf(GpuFuture<?> future) {
        GpuException failure = assertThrows(GpuException.class, future::get);
        assertEquals(GpuException.Kind.KERNEL_THREW, failure.getKind(), failure::getMessage);
        return failure.getCause();
    }

    private static void assertFirstUse(GpuFuture<?> future) {
        Throwable error = assertInstanceOf(ExceptionInInitializerError.class, causeOf(future));
        assertEquals("not configured", error.getCause().getMessage());
        assertEquals("FailedInitialiserTest.java", error.getStackTrace()[0].getFileName());
    }

    private static void assertLaterUse(Class<?> type, GpuFuture<?> future) {
        Throwable error = assertInstanceOf(NoClassDefFoundError.class, causeOf(future));
        assertEquals("Could not initialize class " + type.getName(), error.getMessage());
    }

    static final class Called {
        static final int SETTING = fail();

        static int twice(int x) {
            return 2 * x;
        }
    }

    @Test
    void itFailsOnlyTheSubmissionsThatReachIt() {
        int[] keys = new int[N], out = new int[N];
        GpuSupplier<int[]> work = () -> {
            for (int i = 0; i < N; i++) out[i] = keys[i] < 0 ? Called.twice(i) : keys[i] + 1;
            return out;
        };
        assertArrayEquals(ints(N, i -> 1), gpu.submit(work).get());
        keys[0] = 5;
        keys[700] = -1;
        assertFirstUse(gpu.submit(work));
        assertLaterUse(Called.class, gpu.submit(work));
        assertLaterUse(Called.class, gpu.submit(() -> Called.twice(1)));
        assertEquals(1, out[0]);
        keys[700] = 0;
        assertEquals(6, gpu.submit(work).get()[0]);
    }

    static final class Read {
        static final int[] TABLE = {fail()};
    }

    @Test
    void aStaticFieldOfItThrowsOnlyWhereItIsRead() {
        int zero = in.opaque(0);
        assertEquals(3, gpu.submit(() -> zero == 0 ? 3 : Read.TABLE[0]).get());
        assertFirstUse(gpu.submit(() -> Read.TABLE[0]));
    }

    static class Base {
        static final int SETTING = fail();
    }

    static final class Derived extends Base {}

    @Test
    void aSuperclassFailsItsSubclassInAStage() {
        assertFirstUse(gpu.submit(() -> ints(N, i -> i)).thenApplyGpu(a -> new Derived() == null ? null : a));
        assertLaterUse(Derived.class, gpu.submit(() -> new Derived() == null));
    }

    static final class SeenBefore {
        static int setting = fail();
    }

    @Test
    void aClassThatTheApplicationHasSeenFailIsNotFound() {
        assertThrows(ExceptionInInitializerError.class, () -> SeenBefore.setting++);
        assertLaterUse(SeenBefore.class, gpu.submit(() -> SeenBefore.setting));
    }

    static final class Unlinked {
        static int handle = load();

        static int load() {
            throw new UnsatisfiedLinkError("no such library");
        }
    }

    @Test
    void anErrorFromTheInitialiserIsNotWrapped() {
        Throwable error = assertInstanceOf(UnsatisfiedLinkError.class, causeOf(gpu.submit(() -> Unlinked.handle)));
        assertEquals("load", error.getStackTrace()[0].getMethodName());
        assertLaterUse(Unlinked.class, gpu.submit(() -> Unlinked.handle));
    }

    static final class AfterAFault {
        static int setting = fail();
    }

    @Test
    void anEarlierIterationsExceptionComesFirst() {
        int[] divisors = ints(N, i -> i - 5);
        GpuFuture<int[]> future = gpu.submit(() -> ints(N, i -> i == 900 ? AfterAFault.setting : 1 / divisors[i]));
        assertInstanceOf(ArithmeticException.class, causeOf(future));
    }

    static final class Caught {
        static int setting = fail();
    }

    static int settingOr(int otherwise) {
        try {
            return Caught.setting;
        } catch (LinkageError e) {
            return otherwise;
        }
    }

    static int settingUnlessItThrows() {
        try {
            return Caught.setting;
        } catch (RuntimeException e) {
            return 0;
        }
    }

    static int settingTheFirstTimeOr(int otherwise) {
        try {
            return Caught.setting;
        } catch (ExceptionInInitializerError e) {
            return otherwise;
        }
    }

    @Test
    void aHandlerCompilesUnlessItDependsOnWhichErrorIsThrown() {
        assertArrayEquals(ints(N, i -> i), gpu.submit(() -> ints(N, i -> settingOr(i))).get());
        String message = refused(GpuException.Reason.CLASS_UNAVAILABLE, () -> settingTheFirstTimeOr(1)).getMessage();
        assertTrue(message.contains("Caught has failed, and a handler depends on which error"), message);
        assertFirstUse(gpu.submit(() -> settingUnlessItThrows()));
    }
}
