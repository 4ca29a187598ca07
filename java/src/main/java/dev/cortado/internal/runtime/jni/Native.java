package dev.cortado.internal.runtime.jni;

import dev.cortado.GpuException;
import dev.cortado.internal.compile.OffHeap;
import dev.cortado.internal.compile.PackedArray;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The runtime's native entry points. Every handle is checked: a stale one is an {@link IllegalStateException}. The
 * device's errors are {@link GpuException}s. A negative ordinal means the simulator.
 *
 * <p>Methods marked "waits" can block for as long as the device takes. A parameter {@code heap} lists arrays in host
 * memory, each a primitive array, a {@link PackedArray} or an {@link OffHeap}. {@link Protocol} describes requests and
 * replies.
 */
public final class Native {
    /** Of 16 KiB each. */
    private static final int SPARE_STACK_STEPS = 2;

    /** Set once the library is known to be loaded. Until then there is no executor that an overflow could harm. */
    private static volatile boolean checksStack;

    private Native() {}

    public static void enableStackChecks() {
        checksStack = true;
    }

    /** Throws {@link StackOverflowError} unless this thread has stack enough for any step of the runtime. */
    public static void requireStack() {
        if (checksStack) {
            checkStack(SPARE_STACK_STEPS);
        }
    }

    private static native void checkStack(int steps);

    @SuppressWarnings("UnusedMethod") // The native library calls it, from a step further down the stack.
    private static void descend(int steps) {
        if (steps > 0) {
            checkStack(steps);
        }
    }

    /** Throws {@code NO_DEVICE}, saying what is missing, rather than return 0. */
    public static native int deviceCount();

    /** Returns the newest CUDA that the driver supports, 12.8 being 12080, or throws {@code NO_DEVICE}. */
    public static native int driverVersion();

    /** Returns a line for each of NVIDIA's libraries: its name, a space, and its file if it was found. */
    public static native String findLibraries(@Nullable String libraryPath);

    public static native String deviceName(int ordinal);

    /** Returns the bytes of memory, then the compute capability's major and minor. */
    public static native long[] deviceProperties(int ordinal);

    /** {@code libraryPath} lists the only directories in which to seek NVIDIA's libraries. */
    public static native long newContext(
            int ordinal, long memoryLimit, boolean profiling, @Nullable String libraryPath);

    public static native long[] contextStats(long context);

    /** Keeps unfinished jobs from writing back to heap arrays. */
    public static native void contextAbandon(long context);

    /** Waits. */
    public static native void contextClose(long context);

    public static native long newStream(long context);

    public static native long streamHandle(long stream);

    /** Returns a ticket for all that is queued. A stream's tickets count from 1 and complete in order. */
    public static native long streamMark(long stream);

    /** Returns the last complete ticket. */
    public static native long streamPoll(long stream);

    /** Gives {@code ticket} up to {@code nanos}, and returns the last ticket known to be complete. */
    public static native long streamWait(long stream, long ticket, long nanos);

    /** Holds the stream's later work until {@code other} has completed {@code ticket}. */
    public static native void streamFollow(long stream, long other, long ticket);

    /** Waits. */
    public static native void streamClose(long stream);

    /**
     * Issues as much of a program's run as needs no wait. With a graph, it brings that up to date, and launches it if
     * asked to.
     */
    static native void jobStart(long stream, long program, long stageBefore, long graph, boolean launches,
            long[] request, @Nullable Object @Nullable [] heap, long[] reply);

    /** Goes on with a suspended job, and uses up its handle. Waits. */
    static native void jobResume(long job, @Nullable Object @Nullable [] heap, long[] reply);

    /** Drops a suspended job. */
    static native void jobDiscard(long job);

    /** Gives the heap arrays what a job in flight has written, unless it has failed. Waits. */
    static native void jobWriteBack(long job, @Nullable Object @Nullable [] heap);

    /** Returns a line for each step of a complete job: its kind, bytes, nanoseconds and name. */
    static native String jobProfile(long job);

    /** Uses up the handle of a complete job. It writes the reply's header, and any scalar results that were to come. */
    static native void jobFinish(long job, long[] reply, int firstScalar);

    /** Drops a job in flight on a stream that has failed. */
    static native void jobRelease(long job);

    /**
     * Returns false only if a run is sure not to be refused.
     *
     * @param identities for each array parameter, an index into {@code lengths}, or -1 for null
     */
    public static native boolean mayBeRefused(
            long context, long program, long[] scalars, int[] identities, int[] lengths);

    public static native long newGraph(long stream);

    /** Waits. */
    public static native void graphClose(long graph);

    /** Waits. */
    public static native long newBuffer(long context, long bytes);

    public static native boolean bufferIsIdle(long buffer);

    /** Waits. */
    public static native void bufferZero(long context, long buffer);

    /** Copies {@code bytes} between {@code offset} in a buffer and {@code start} in an array in host memory. Waits. */
    public static native void bufferCopy(
            long context, long buffer, long offset, Object host, long start, long bytes, boolean toDevice);

    /** Returns a hash of some bytes of an array in host memory, which does not depend on where they lie. */
    public static native long hash(Object host, long start, long bytes);

    /** Returns false if the download cannot be done quickly. */
    public static native boolean bufferTryDownload(
            long context, long buffer, long offset, Object into, long start, long bytes);

    /** Copies between two arrays in host memory, from and to offsets in bytes. */
    public static native void copyOnHost(Object from, long fromStart, Object to, long toStart, long bytes);

    /** Queues a copy from or to the start of {@code host}. */
    static native void bufferCopyPageLocked(long stream, long buffer, ByteBuffer host, boolean toDevice, long[] reply);

    /** The memory goes once the work in flight is done with it. */
    public static native void bufferFree(long buffer);

    public static native long newPageLocked(long context, int bytes);

    public static native ByteBuffer pageLockedView(long memory);

    public static native boolean isPageLocked(ByteBuffer view);

    /** Waits. No view may be reachable. */
    public static native void pageLockedFree(long memory);
}
