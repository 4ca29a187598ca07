package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Reason;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** The whole message for each construct that has no meaning on the device. */
class LanguageRefusalTest extends DeviceTest {
    /** Each frame is given without its package. */
    private void check(Reason reason, GpuSupplier<?> work, String message, String... frames) {
        StringBuilder expected = new StringBuilder(message);
        for (String frame : frames) expected.append("\n\tin dev.cortado.compiler.").append(frame);
        assertEquals(expected.toString(), refused(reason, work).getMessage());
    }

    @Test
    void submitThrowsAtOnceEveryTimeAndNamesTheWork() {
        for (int attempt = 0; attempt < 2; attempt++) {
            GpuException refusal = assertThrows(GpuException.class, () -> gpu.submit(() -> Unfit.clock()));
            assertEquals(GpuException.Kind.REJECTED, refusal.getKind());
            assertEquals("Unfit.clock", refusal.getKernel());
        }
    }

    @Test
    void recursion() {
        check(Reason.RECURSION, Unfit::recursion,
                "Unfit.java:16: Unfit.factorial is recursive, and no parallel loop is around it or inside it."
                        + " Call it from a loop over many inputs, or rewrite the recursion as a loop.",
                "Unfit.factorial(Unfit.java:16)",
                "Unfit.recursion(Unfit.java:20)");
    }

    @Test
    void strings() {
        check(Reason.UNSUPPORTED, Unfit::strings,
                "Unfit.java:24: a string that is built from data can only be the message of an exception. Work on a"
                        + " char[] or byte[].",
                "Unfit.strings(Unfit.java:24)");
    }

    @Test
    void printing() {
        check(Reason.UNSUPPORTED, Unfit::printing,
                "Unfit.java:28: System.out does I/O, which the device cannot. Store the values in an array,"
                        + " and print or write them once the work is done.",
                "Unfit.printing(Unfit.java:28)");
    }

    @Test
    void collections() {
        check(Reason.UNSUPPORTED, Unfit::collection,
                "Unfit.java:34: Set.add uses a collection, which the device cannot hold. Use an array of"
                        + " primitives.",
                "Unfit.collection(Unfit.java:34)");
    }

    @Test
    void otherMethodsOfTheJdk() {
        check(Reason.UNSUPPORTED, Unfit::clock,
                "Unfit.java:39: System.nanoTime cannot run on the device. Call it before submitting and pass"
                        + " its result in, or call it on the result.",
                "Unfit.clock(Unfit.java:39)");
    }

    @Test
    void aNativeMethod() {
        check(Reason.UNSUPPORTED, Unfit::nativeMethod,
                "Unfit.java:45: Unfit.elsewhere is a native method. Call it before submitting and pass its"
                        + " result in, or call it on the result.",
                "Unfit.nativeMethod(Unfit.java:45)");
    }

    @Test
    void anExcludedMethod() {
        check(Reason.EXCLUDED, Unfit::excluded,
                "Unfit.java:54: Unfit.hostOnly is marked @GpuExclude. Call it before submitting and pass its"
                        + " result in, or call it on the result.",
                "Unfit.excluded(Unfit.java:54)");
    }

    @Test
    void locks() {
        check(Reason.UNSUPPORTED, Unfit::lock,
                "Unfit.java:58: the device cannot lock an object that other threads can see. Remove synchronized:"
                        + " sums and counts in a parallel loop are combined safely without it.",
                "Unfit.lock(Unfit.java:58)");
    }

    @Test
    void aRowThatIsReplaced() {
        check(Reason.UNSUPPORTED, Unfit::rowSwap,
                "Unfit.java:65: a row of an array of arrays is replaced other than by a new array, or by a swap"
                        + " within a rectangular one. Copy the elements into the row, or keep the order of the"
                        + " rows in an int[].",
                "Unfit.rowSwap(Unfit.java:65)");
    }

    @Test
    void butNotANewArrayOfOldRows() {
        sameEvenIfIdle(Unfit::sharedRow);
    }

    @Test
    void aLinkedList() {
        check(Reason.TYPE_MISMATCH, Unfit::linkedList,
                "Unfit.java:84: the device cannot keep track of which object this is. Keep what differs"
                        + " between paths or iterations in primitives, arrays, or records that are not linked.",
                "Unfit.linkedList(Unfit.java:84)");
    }

    @Test
    void aCastThatFails() {
        check(Reason.TYPE_MISMATCH, Unfit::wrongType,
                "Unfit.java:90: a value of type int[] is used as long[]. Pass a value of the type that the"
                        + " code expects.",
                "Unfit.wrongType(Unfit.java:90)");
    }

    @Test
    void theHostsPartOfTheApi() {
        check(Reason.UNSUPPORTED, Unfit::allocation,
                "Unfit.java:94: GpuArray.allocate cannot be called in submitted work. Use array(), length()"
                        + " or toHost().get() of a GpuArray, and chain stages with thenApplyGpu.",
                "Unfit.allocation(Unfit.java:94)");
    }

    @Test
    void anExceptionThatHoldsAnArray() {
        check(Reason.UNSUPPORTED, Unfit::withArray,
                "Unfit.java:98: this Holding holds values that the device cannot hand back. Build it where it is"
                        + " thrown, from numbers, strings and enums, and leave it uncaught.",
                "Unfit.withArray(Unfit.java:98)");
    }

    @Test
    void aFunctionAsTheResult() {
        check(Reason.TYPE_MISMATCH, Unfit::function,
                "Unfit.java:112: this Runnable cannot be returned from the device. Return a primitive, an"
                        + " array, or a record of those.",
                "Unfit.function(Unfit.java:112)");
    }

    @Test
    void aGridTooLargeForOneArray() {
        check(Reason.TOO_LARGE, Unfit::hugeGrid,
                "Unfit.java:116: this array of arrays has more than 2147483647 elements. Split the work into"
                        + " smaller submissions.",
                "Unfit.hugeGrid(Unfit.java:116)");
    }
}
