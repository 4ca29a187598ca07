package dev.cortado.internal.runtime.jni;

/**
 * The words that cross JNI with a job. The bridge's build script reads each {@code int} here into a Rust constant.
 *
 * <p>A request has each scalar's bits, and then {@link #ARGUMENT_WORDS} for each array parameter: one of the {@code
 * ARGUMENT_} kinds and its details. A reply has a header, then a word for each array parameter that says whether it
 * was written, the scalar results, and {@link #RESULT_WORDS} for each array result: one of the {@code RESULT_} kinds
 * and its details. A handle of 0 stands for none.
 */
public final class Protocol {
    public static final int ARGUMENT_WORDS = 5;
    public static final int ARGUMENT_NULL = 0;
    /** Its index among the heap arrays; and a job in flight that has newer contents, with its index there. */
    public static final int ARGUMENT_HEAP = 1;
    /** A buffer, one of the {@code CONTENTS_} states, and whether to return a copy if the work returns it. */
    public static final int ARGUMENT_RESIDENT = 2;
    /** The scalar results of the stage before: the index of a {@code long[]} among the heap arrays. */
    public static final int ARGUMENT_KNOWN_SCALARS = 3;
    /** The same, while that stage is in flight. */
    public static final int ARGUMENT_PENDING_SCALARS = 4;
    /** A buffer, one of the {@code CONTENTS_} states, and the offset and size in bytes of a part of it. */
    public static final int ARGUMENT_RESIDENT_PART = 5;

    public static final int CONTENTS_VALID = 0;
    /** Valid unless the buffer's pending writer fails. */
    public static final int CONTENTS_PENDING = 1;
    public static final int CONTENTS_POISONED = 2;

    // The header of a reply.
    public static final int STATUS = 0;
    /** The handle of a job that is suspended, or in flight. */
    public static final int JOB = 1;
    public static final int TICKET = 2;
    public static final int FLAGS = 3;
    /** The first of them. A fault has the most: its site, and the eight words that it records. */
    public static final int DETAILS = 4;
    public static final int HEADER_WORDS = 13;

    /** The native library has not replied. */
    public static final int STATUS_NONE = 0;
    public static final int STATUS_QUEUED = 1;
    /** Suspended. */
    public static final int STATUS_WOULD_WAIT = 2;
    /** Suspended, for want of this many bytes. The call has thrown. */
    public static final int STATUS_OUT_OF_MEMORY = 3;
    /** The site, and two values for the exception's message. */
    public static final int STATUS_THREW = 4;
    /** The site. */
    public static final int STATUS_REFUSED = 5;
    /** A kernel is beyond this device. The call has thrown. */
    public static final int STATUS_UNFIT = 6;
    /** The array parameter that is poisoned or whose writer has failed, or {@link #STAGE_BEFORE}. */
    public static final int STATUS_SKIPPED = 7;
    /** The call has thrown the reason. */
    public static final int STATUS_FAILED = 8;
    public static final int STATUS_SUCCEEDED = 9;

    public static final int STAGE_BEFORE = -1;

    /** One of the job's own kernels may fault. */
    public static final int FLAG_MAY_THROW = 1;
    /** That, or a job that it depends on may. */
    public static final int FLAG_MAY_FAIL = 2;
    /** It will have had no effect at all, should the stage before fail. */
    public static final int FLAG_CONDITIONAL = 4;
    public static final int FLAG_WRITES_BACK = 8;
    /** Which elements it has written is known only as they are written back. */
    public static final int FLAG_COMPARES = 16;
    /** This job, or an earlier one of its program, is expected to be much slower than the JVM. */
    public static final int FLAG_SLOW = 32;

    public static final int RESULT_WORDS = 4;
    public static final int RESULT_NULL = 0;
    /** The array parameter. */
    public static final int RESULT_ARGUMENT = 1;
    /** The index of an earlier result. */
    public static final int RESULT_SAME = 2;
    /** A buffer, its element type and its length. */
    public static final int RESULT_NEW = 3;
    /** Of a job that would wait: nothing, and the element type and length that a new array will have. */
    public static final int RESULT_EXPECTED = 4;

    // An executor's statistics. Java fills in the last two.
    public static final int STAT_KERNEL_LAUNCHES = 0;
    public static final int STAT_LIBRARY_CALLS = 1;
    public static final int STAT_GRAPH_LAUNCHES = 2;
    public static final int STAT_BYTES_TO_DEVICE = 3;
    public static final int STAT_BYTES_TO_HOST = 4;
    public static final int STAT_BYTES_IN_USE = 5;
    public static final int STAT_COMPILATIONS = 6;
    public static final int STAT_JVM_FALLBACKS = 7;
    public static final int STAT_COUNT = 8;

    private Protocol() {}
}
