package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.testing.DeviceTest;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Work that is submitted by a static initialiser, and uses the class that is being initialised. */
class SubmittingInitialiserTest extends DeviceTest {
    private static GpuExecutor executor;

    @BeforeEach
    void shareExecutor() {
        executor = gpu;
    }

    record Point(int x) {
        static final Point ORIGIN = executor.submit(() -> new Point(one() - 1)).get();

        static int one() {
            return 1;
        }
    }

    @Test
    void theWorkMayCallAndCreateItsOwnClass() {
        assertEquals(0, Point.ORIGIN.x());
    }

    static final class Table {
        static final int[] CUBES = executor.submit(() -> ints(N, Table::cube)).get();

        static int cube(int x) {
            return x * x * x;
        }
    }

    @Test
    void compilingMayRunAnInitialiserThatSubmits() {
        assertArrayEquals(ints(N, i -> i * i * i + 1), gpu.submit(() -> ints(N, i -> Table.CUBES[i] + 1)).get());
    }

    static final class Staged {
        static final int[] RESULT = run();

        static int[] run() {
            CompletableFuture<Runnable> hostStage = new CompletableFuture<>();
            GpuFuture<int[]> last = executor.submit(() -> ints(N, i -> i))
                    .thenApplyAsync(Function.identity(), hostStage::complete)
                    .thenApplyGpu(a -> ints(N, i -> negate(a[i])));
            // Only now does the last stage's argument exist, so another thread compiles it.
            hostStage.join().run();
            return last.get();
        }

        static int negate(int x) {
            return -x;
        }
    }

    @Test
    void aStageThatAnotherThreadCompilesDoesNotWaitForItsOwnClass() {
        assertArrayEquals(ints(N, i -> -i), Staged.RESULT);
    }

    static int useFailsLater() {
        return executor.submit(() -> FailsLater.one()).get();
    }

    static final class FailsLater {
        static {
            if (useFailsLater() == 1) throw new IllegalStateException("too late");
        }

        static int one() {
            return 1;
        }
    }

    @Test
    void codeCompiledMeanwhileIsDroppedIfTheInitialiserThenFails() {
        Throwable first = assertThrows(ExceptionInInitializerError.class, FailsLater::one);
        assertEquals("too late", first.getCause().getMessage());
        GpuException failure = assertThrows(GpuException.class, SubmittingInitialiserTest::useFailsLater);
        assertInstanceOf(NoClassDefFoundError.class, failure.getCause());
    }

    private static final int[] SHARED = new int[1];
    private static final FutureTask<Integer> OTHER_THREAD = new FutureTask<>(SubmittingInitialiserTest::useFillsLater);

    static int useFillsLater() {
        return executor.submit(() -> FillsLater.read()).get();
    }

    static final class FillsLater {
        static {
            useFillsLater();
            Thread other = new Thread(OTHER_THREAD);
            other.start();
            while (!OTHER_THREAD.isDone() && !isInitialising(other)) Thread.yield();
            SHARED[0] = 9;
        }

        static int read() {
            return SHARED[0];
        }
    }

    /** A thread that waits for a class is still runnable, so only its stack tells. */
    static boolean isInitialising(Thread thread) {
        StackTraceElement[] stack = thread.getStackTrace();
        for (int at = 1; at < stack.length; at++) {
            if (stack[at].getClassName().endsWith(".Initialisers")) return true;
        }
        return false;
    }

    @Test
    void anotherThreadThatFindsThatCodeWaitsForTheInitialiser() throws ExecutionException, InterruptedException {
        assertEquals(9, FillsLater.read());
        assertEquals(9, OTHER_THREAD.get());
    }
}
