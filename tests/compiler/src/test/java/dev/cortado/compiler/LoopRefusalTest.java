package dev.cortado.compiler;

import static dev.cortado.GpuException.Reason.LOOP_DEPENDENCE;
import static dev.cortado.GpuException.Reason.TOO_LARGE;
import static dev.cortado.GpuException.Reason.UNCOUNTED_LOOP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** The whole message for each kind of loop that has no parallel order, where it is all the work. */
class LoopRefusalTest extends DeviceTest {
    private final int[] a = in.ints(N, 0, N);

    /** The call path ends in this class's lambda, whose name javac chooses, so its last line is matched loosely. */
    private void assertRefusal(GpuException.Reason reason, GpuSupplier<?> work, String expected) {
        String message = refused(reason, work).getMessage();
        int lastLine = message.lastIndexOf('\n') + 1;
        assertEquals(expected, message.substring(0, lastLine));
        assertTrue(message.startsWith("\tin " + getClass().getName() + ".lambda$", lastLine), message);
    }

    @Test
    void aRecurrenceNamesItsCallPath() {
        assertRefusal(LOOP_DEPENDENCE, () -> Loops.throughAHelper(a), """
                Loops.java:9: one iteration may write an element of `a` that another reads. Write the results to a \
                second array, or mark the loop variable @Parallel if they never collide.
                \tin dev.cortado.compiler.Loops.feedBack(Loops.java:9)
                \tin dev.cortado.compiler.Loops.throughAHelper(Loops.java:15)
                """);
    }

    @Test
    void oneArrayPassedTwice() {
        int[] from = a, to = a;
        assertRefusal(LOOP_DEPENDENCE, () -> Loops.shift(from, to), """
                Loops.java:20: `to` and `from` are the same array, and one iteration writes an element that another \
                reads. Pass separate arrays.
                \tin dev.cortado.compiler.Loops.shift(Loops.java:20)
                """);
    }

    @Test
    void aScatterThatIsAlsoRead() {
        assertRefusal(LOOP_DEPENDENCE, () -> Loops.follow(a, new int[N]), """
                Loops.java:117: one iteration may write an element of `out` that another reads. Write the results to \
                a second array, or mark the loop variable @Parallel if they never collide.
                \tin dev.cortado.compiler.Loops.follow(Loops.java:117)
                """);
    }

    @Test
    void aCarriedVariable() {
        assertRefusal(LOOP_DEPENDENCE, () -> Loops.mix(a), """
                Loops.java:109: each iteration needs the value of `hash` from the one before. Compute it from the loop \
                variable, or only accumulate into it (+, *, min, max, &, |, ^) and read it after the loop.
                \tin dev.cortado.compiler.Loops.mix(Loops.java:109)
                """);
    }

    @Test
    void aLoopWithoutACounter() {
        int[] next = {1, 2, -1};
        assertRefusal(UNCOUNTED_LOOP, () -> Loops.chase(next), """
                Loops.java:42: the number of iterations is not known before the loop starts. Compare a counter that \
                moves by a fixed step with a bound that the loop does not change, and leave early with break.
                \tin dev.cortado.compiler.Loops.chase(Loops.java:42)
                """);
    }

    @Test
    void aCounterThatNeverArrives() {
        int step = a.length - N;
        assertRefusal(UNCOUNTED_LOOP, () -> Loops.inSteps(a, step), """
                Loops.java:49: with these values the loop's counter never reaches its bound, or overflows on the way. \
                Check the start, the bound and the step.
                \tin dev.cortado.compiler.Loops.inSteps(Loops.java:49)
                """);
    }

    @Test
    void anExitThatDependsOnEarlierIterations() {
        assertRefusal(LOOP_DEPENDENCE, () -> Loops.settle(a), """
                Loops.java:124: whether the loop ends depends on the value of `level` from earlier iterations. Leave \
                with break or return on a test of the current element alone.
                \tin dev.cortado.compiler.Loops.settle(Loops.java:124)
                """);
    }

    @Test
    void aPrivateArrayThatIsTooLarge() {
        assertRefusal(TOO_LARGE, () -> Loops.hugeScratch(a), """
                Loops.java:66: an array allocated inside a parallel loop may have more than 8388608 elements. Give it \
                a smaller constant length, or allocate one array before the loop with a part for each iteration.
                \tin dev.cortado.compiler.Loops.hugeScratch(Loops.java:66)
                """);
    }

    @Test
    void whatNoValuesCouldRescueIsThrownBySubmitItself() {
        GpuException refusal = assertThrows(GpuException.class, () -> gpu.submit(() -> Loops.mix(a)));
        assertEquals(GpuException.Kind.REJECTED, refusal.getKind());
        assertEquals("Loops.mix", refusal.getKernel());
        assertEquals(0, gpu.stats().kernelLaunches());
    }
}
