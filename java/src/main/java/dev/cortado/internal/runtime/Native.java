package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The runtime's native entry points. Every handle is checked: a stale one is an {@link IllegalStateException}. The
 * device's errors are {@link GpuException}s. An ordinal of {@link Devices#SIMULATOR} means the simulator.
 *
 * <p>Methods marked "waits" can block for as long as the device takes, and are for worker threads only.
 */
final class Native {
    /** The most that can be copied without waiting, as in the native library's staging. */
    static final int SLOT_BYTES = 64 << 10;

    private Native() {}

    /** Throws {@code NO_DEVICE}, saying what is missing, rather than return 0. */
    static native int deviceCount();

    /** Returns the newest CUDA that the driver supports, 12.8 being 12080, or throws {@code NO_DEVICE}. */
    static native int driverVersion();

    /** Returns a line for each of NVIDIA's libraries: its name, a space, and its file if it was found. */
    static native String findLibraries(@Nullable String libraryPath);

    static native String deviceName(int ordinal);

    /** Returns the bytes of memory, then the compute capability's major and minor. */
    static native long[] deviceProperties(int ordinal);

    /** {@code libraryPath} lists the only directories in which to seek NVIDIA's libraries. */
    static native long newContext(int ordinal, long memoryLimit, boolean profiling, @Nullable String libraryPath);

    /** Returns the launches, the bytes to the device, to the host and in use, the library calls and the replays. */
    static native long[] contextStats(long context);

    /** Keeps unfinished jobs from writing back to heap arrays. */
    static native void contextAbandon(long context);

    /** Waits. */
    static native void contextClose(long context);

    static native long newStream(long context);

    static native long streamHandle(long stream);

    /** Returns a ticket for all that is queued. A stream's tickets count from 1 and complete in order. */
    static native long streamMark(long stream);

    /** Returns the last complete ticket. */
    static native long streamPoll(long stream);

    /** Holds the stream's later work until {@code other} has completed {@code ticket}. */
    static native void streamFollow(long stream, long other, long ticket);

    /** Waits. */
    static native void streamClose(long stream);

    /** Runs a program on the words of a {@link Frame}, and returns those of a {@link Reply}. */
    static native long[] submitWithArgs(
            long stream, long program, long[] frame, Object @Nullable [] heap, boolean mayWait);

    /** Goes on with a job that stopped short, and uses up its handle. Waits. */
    static native long[] jobResume(long job, Object @Nullable [] heap);

    static native void jobDiscard(long job);

    /** Waits for a ticket, and returns whether its job succeeded and so had its heap arrays written back. */
    static native boolean jobWriteBack(long stream, long ticket, Object @Nullable [] heap);

    /** Gives {@code ticket} up to {@code nanos}, and returns the last ticket known to be complete. */
    static native long futureSynchronize(long stream, long ticket, long nanos);

    /** Returns the words of a {@link Reply} with no arrays for a complete ticket, or null if there is no news. */
    static native long @Nullable [] futureGetResult(long stream, long ticket);

    /** Returns a line for each step of a complete ticket's work: its kind, bytes, nanoseconds and name. */
    static native String futureProfile(long stream, long ticket);

    static native long newGraph(long stream);

    /** As {@link #submitWithArgs}: brings a graph up to date with the frame, and launches it if asked to. */
    static native long[] graphReplay(
            long graph, boolean launches, long program, long[] frame, Object @Nullable [] heap, boolean mayWait);

    /** Waits. */
    static native void graphClose(long graph);

    /** Waits. */
    static native long newBuffer(long context, long bytes);

    static native boolean bufferIsIdle(long buffer);

    /** Waits. */
    static native void bufferZero(long context, long buffer);

    /** Waits. */
    static native void bufferUpload(long context, long buffer, Object from);

    /** Waits. */
    static native void bufferDownload(long context, long buffer, Object into);

    /** Returns false if the download cannot be done quickly. */
    static native boolean bufferTryDownload(long context, long buffer, Object into);

    /** Queues a copy from or to the start of {@code host}, and returns its ticket. */
    static native long bufferCopyPageLocked(long stream, long buffer, ByteBuffer host, boolean toDevice);

    /** The memory goes once the work in flight is done with it. */
    static native void bufferFree(long buffer);

    static native long newPageLocked(long context, int bytes);

    static native ByteBuffer pageLockedView(long memory);

    static native boolean isPageLocked(ByteBuffer view);

    /** Waits. No view may be reachable. */
    static native void pageLockedFree(long memory);
}
