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
            GpuException refusal = assertThrows(GpuException.class, () -> gpu.submit(() -> Unfit.recursion()));
            assertEquals(GpuException.Kind.REJECTED, refusal.getKind());
            assertEquals("Unfit.recursion", refusal.getKernel());
        }
    }

    @Test
    void aFormattedMessageIsNoObstacleUntilItIsNeeded() {
        int[] values = in.ints(N, 0, 99);
        same(() -> Unfit.formattedMessage(values));
    }

    @Test
    void recursion() {
        check(Reason.RECURSION, Unfit::recursion,
                "Unfit.java:21: Unfit.factorial is recursive. Rewrite the recursion as a loop.",
                "Unfit.factorial(Unfit.java:21)",
                "Unfit.recursion(Unfit.java:25)");
    }

    @Test
    void strings() {
        check(Reason.UNSUPPORTED, Unfit::strings,
                "Unfit.java:30: strings cannot be used on the device. Work on a char[] or byte[]; an"
                        + " exception's message may join constants and up to two int values.",
                "Unfit.strings(Unfit.java:30)");
    }

    @Test
    void printing() {
        check(Reason.UNSUPPORTED, Unfit::printing,
                "Unfit.java:34: System.out does I/O, which the device cannot. Store the values in an array,"
                        + " and print or write them once the work is done.",
                "Unfit.printing(Unfit.java:34)");
    }

    @Test
    void randomNumbers() {
        check(Reason.UNSUPPORTED, Unfit::random,
                "Unfit.java:39: Math.random cannot make random numbers on the device. Create a"
                        + " SplittableRandom in each iteration, seeded from its index, or fill an array beforehand.",
                "Unfit.random(Unfit.java:39)");
    }

    @Test
    void collections() {
        check(Reason.UNSUPPORTED, Unfit::collection,
                "Unfit.java:44: List.add uses a collection, which the device cannot hold. Use an array of"
                        + " primitives.",
                "Unfit.collection(Unfit.java:44)");
    }

    @Test
    void streams() {
        check(Reason.UNSUPPORTED, Unfit::stream,
                "Unfit.java:49: Arrays.stream uses a stream, which cannot run on the device. Write a for"
                        + " loop.",
                "Unfit.stream(Unfit.java:49)");
    }

    @Test
    void otherMethodsOfTheJdk() {
        check(Reason.UNSUPPORTED, Unfit::clock,
                "Unfit.java:53: System.nanoTime cannot run on the device. Call it before submitting and pass"
                        + " its result in, or call it on the result.",
                "Unfit.clock(Unfit.java:53)");
    }

    @Test
    void aNativeMethod() {
        check(Reason.UNSUPPORTED, Unfit::nativeMethod,
                "Unfit.java:59: Unfit.elsewhere is a native method. Call it before submitting and pass its"
                        + " result in, or call it on the result.",
                "Unfit.nativeMethod(Unfit.java:59)");
    }

    @Test
    void anExcludedMethod() {
        check(Reason.EXCLUDED, Unfit::excluded,
                "Unfit.java:68: Unfit.hostOnly is marked @GpuExclude. Call it before submitting and pass its"
                        + " result in, or call it on the result.",
                "Unfit.excluded(Unfit.java:68)");
    }

    @Test
    void locks() {
        check(Reason.UNSUPPORTED, Unfit::lock,
                "Unfit.java:72: the device has no locks for synchronized code. Remove synchronized: sums and"
                        + " counts in a parallel loop are combined safely without it.",
                "Unfit.lock(Unfit.java:72)");
    }

    @Test
    void aWriteToAStaticField() {
        check(Reason.UNSUPPORTED, Unfit::staticWrite,
                "Unfit.java:78: the static field calls is written. Return the value, or store it in an"
                        + " element of an array.",
                "Unfit.staticWrite(Unfit.java:78)");
    }

    @Test
    void aWriteToAnObjectOutsideTheWork() {
        check(Reason.UNSUPPORTED, Unfit::fieldWrite,
                "Unfit.java:82: the field total is written, in an object that exists outside the work or the"
                        + " grid. Return the value, or store it in an element of an array.",
                "Unfit.fieldWrite(Unfit.java:82)");
    }

    @Test
    void theGeneratedMethodsOfARecord() {
        check(Reason.UNSUPPORTED, Unfit::recordEquality,
                "Unfit.java:18: the generated method Point.equals cannot run on the device. Use the record's"
                        + " components, or declare the method in the record.",
                "Unfit$Point.equals(Unfit.java:18)",
                "Unfit.recordEquality(Unfit.java:86)");
    }

    @Test
    void anArrayOfObjects() {
        check(Reason.TYPE_MISMATCH, Unfit::objectArray,
                "Unfit.java:90: this Point[] is an array of objects, which must have a fixed length of at"
                        + " most 64 and be written only at fixed indices, by the work that creates it. Use one array of"
                        + " primitives for each field.",
                "Unfit.objectArray(Unfit.java:90)");
    }

    @Test
    void aRowThatIsReplaced() {
        check(Reason.UNSUPPORTED, Unfit::rowSwap,
                "Unfit.java:95: a row of an array of arrays is replaced. Copy the elements into the row, or"
                        + " keep the order of the rows in an int[].",
                "Unfit.rowSwap(Unfit.java:95)");
    }

    @Test
    void aNewArrayOfOldRows() {
        check(Reason.UNSUPPORTED, Unfit::sharedRow,
                "Unfit.java:101: room for this row cannot be set aside in advance. Give row i a new array in"
                        + " one loop over i, with a length that is known before the loop.",
                "Unfit.sharedRow(Unfit.java:101)");
    }

    @Test
    void aLinkedList() {
        check(Reason.TYPE_MISMATCH, Unfit::linkedList,
                "Unfit.java:114: the device cannot keep track of which object this is. Keep what differs"
                        + " between paths or iterations in primitives, arrays, or records that are not linked.",
                "Unfit.linkedList(Unfit.java:114)");
    }

    @Test
    void aCastThatFails() {
        check(Reason.TYPE_MISMATCH, Unfit::wrongType,
                "Unfit.java:120: a value of type int[] is used as long[]. Pass a value of the type that the"
                        + " code expects.",
                "Unfit.wrongType(Unfit.java:120)");
    }

    @Test
    void theHostsPartOfTheApi() {
        check(Reason.UNSUPPORTED, Unfit::allocation,
                "Unfit.java:124: GpuArray.allocate cannot be called in submitted work. Use array(), length()"
                        + " or toHost().get() of a GpuArray, and chain stages with thenApplyGpu.",
                "Unfit.allocation(Unfit.java:124)");
    }

    @Test
    void aFormattedMessage() {
        check(Reason.UNSUPPORTED, Unfit::formatted,
                "Unfit.java:129: strings cannot be used on the device. Work on a char[] or byte[]; an"
                        + " exception's message may join constants and up to two int values.",
                "Unfit.formattedMessage(Unfit.java:129)",
                "Unfit.formatted(Unfit.java:136)");
    }

    @Test
    void anExceptionWithACause() {
        check(Reason.UNSUPPORTED, Unfit::withCause,
                "Unfit.java:140: this IllegalStateException holds more than a message. Throw a new exception"
                        + " that has no cause and no fields of its own.",
                "Unfit.withCause(Unfit.java:140)");
    }

    @Test
    void aFunctionAsTheResult() {
        check(Reason.TYPE_MISMATCH, Unfit::function,
                "Unfit.java:144: this Runnable cannot be returned from the device. Return a primitive, an"
                        + " array, or a record of those.",
                "Unfit.function(Unfit.java:144)");
    }

    @Test
    void aGridTooLargeForOneArray() {
        check(Reason.TOO_LARGE, Unfit::hugeGrid,
                "Unfit.java:148: this array of arrays has more than 2147483647 elements. Split the work into"
                        + " smaller submissions.",
                "Unfit.hugeGrid(Unfit.java:148)");
    }
}
