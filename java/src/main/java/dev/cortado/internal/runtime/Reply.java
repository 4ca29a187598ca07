package dev.cortado.internal.runtime;

import java.util.Arrays;
import java.util.List;

/**
 * How a native run of a job ended. Its words are a status, four details and flags for each array parameter;
 * after a return there follow the scalar results, and four words for each array result.
 */
final class Reply {
    private static final int HEADER_WORDS = 5;
    private static final int WORDS_PER_ARRAY = 4;
    private static final long WROTE = 1;
    private static final long RELIED_ON = 2;
    private static final long MAY_THROW = 1;
    private static final long IN_DOUBT = 2;
    private static final long WRITES_BACK = 8;
    private static final List<Status> STATUSES = List.of(Status.values());
    private static final List<Place> PLACES = List.of(Place.values());

    /** In the native library's order, each with its details. */
    enum Status {
        /** The ticket, flags for what is still to come, and the numbers of scalar and array results. */
        RETURNED,
        /** The job's handle. */
        WOULD_WAIT,
        /** The job's handle, and the bytes requested, in use and allowed. */
        OUT_OF_MEMORY,
        /** The site, and two values for the exception's message. */
        THREW,
        /** The site. */
        REFUSED,
        /** The array parameter whose contents were needed. */
        TAINTED,
        /** A kernel is beyond this device: 1 if for an instruction, and 0 if for its size. A message follows. */
        UNFIT,
        /** Work in flight that it relied on has failed. */
        SKIPPED,
        /** Nothing has been done, as the frame names work that has been settled meanwhile. */
        STALE
    }

    /** Where an array result is, in the native library's order, each with the words that follow it. */
    enum Place {
        NULL,
        /** The index of a heap argument. */
        HEAP,
        /** The index of an earlier result. */
        SAME,
        /** A buffer's handle, its element type and its length. */
        DEVICE
    }

    private final long[] words;
    private final int parameters;

    Reply(long[] words, int parameters) {
        this.words = words;
        this.parameters = parameters;
    }

    Status status() {
        return STATUSES.get((int) words[0]);
    }

    /** Returns whether the job has stopped short, and can go on. */
    boolean isSuspended() {
        return status() == Status.WOULD_WAIT || status() == Status.OUT_OF_MEMORY;
    }

    long detail(int index) {
        return words[1 + index];
    }

    boolean wrote(int parameter) {
        return (words[HEADER_WORDS + parameter] & WROTE) != 0;
    }

    /** Returns whether the job fails if the work in flight that wrote the array does. */
    boolean reliedOn(int parameter) {
        return (words[HEADER_WORDS + parameter] & RELIED_ON) != 0;
    }

    /** After a return: whether one of the job's own kernels may yet fault. */
    boolean mayThrow() {
        return (detail(1) & MAY_THROW) != 0;
    }

    /** After a return: whether such a kernel may, or one of the work that the job relies on. */
    boolean isInDoubt() {
        return (detail(1) & IN_DOUBT) != 0;
    }

    /** After a return: whether heap arrays are left to {@link Native#jobWriteBack}. */
    boolean writesBack() {
        return (detail(1) & WRITES_BACK) != 0;
    }

    /** After a return: whether any of those holds, or scalar results are still to be computed. */
    boolean hasFinding() {
        return detail(1) != 0;
    }

    /** The words that follow the flags are its code points. */
    String message() {
        StringBuilder message = new StringBuilder();
        for (int at = HEADER_WORDS + parameters; at < words.length; at++) {
            message.appendCodePoint((int) words[at]);
        }
        return message.toString();
    }

    long[] scalars() {
        return Arrays.copyOfRange(words, HEADER_WORDS + parameters, firstArrayWord());
    }

    int arrayCount() {
        return (int) detail(3);
    }

    Place place(int array) {
        return PLACES.get((int) arrayWord(array, 0));
    }

    long arrayWord(int array, int word) {
        return words[firstArrayWord() + WORDS_PER_ARRAY * array + word];
    }

    private int firstArrayWord() {
        return HEADER_WORDS + parameters + (int) detail(2);
    }
}
