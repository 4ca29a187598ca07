package dev.cortado.internal.runtime.jni;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.compile.PackedArray;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One run of a program, or one copy: its request, and the native library's last reply. Each native call leaves its
 * outcome here before it can allocate anything, and throws nothing, so whoever comes next can go on from the status.
 */
public final class Job {
    private final long[] request;
    private final long[] reply;
    private final int firstArgument;
    private final int firstScalar;
    private final int scalarCount;

    /** Each distinct array in host memory; and once the job starts, the same as {@link Native} takes it. */
    private final List<Object> heapArrays = new ArrayList<>(0);

    private @Nullable Object @Nullable [] heap;

    /** What the last call threw. */
    private @Nullable Throwable error;

    /** Every array argument is null until it is put. */
    public Job(long[] scalars, int arrayCount, int scalarResults, int arrayResults) {
        firstArgument = scalars.length;
        request = Arrays.copyOf(scalars, firstArgument + Protocol.ARGUMENT_WORDS * arrayCount);
        firstScalar = Protocol.HEADER_WORDS + arrayCount;
        scalarCount = scalarResults;
        reply = new long[firstScalar + scalarResults + Protocol.RESULT_WORDS * arrayResults];
    }

    public void putScalar(int parameter, long bits) {
        request[parameter] = bits;
    }

    public void putResident(int parameter, long buffer, int contents, boolean copyIfReturned) {
        put(parameter, Protocol.ARGUMENT_RESIDENT, buffer, contents, copyIfReturned ? 1 : 0);
    }

    /** Passes a part of a buffer as an array. Work that returns it gives {@code RESULT_ARGUMENT}. */
    public void putResidentPart(int parameter, long buffer, long offset, long bytes, int contents) {
        put(parameter, Protocol.ARGUMENT_RESIDENT_PART, buffer, contents, offset);
        request[firstArgument + Protocol.ARGUMENT_WORDS * parameter + 4] = bytes;
    }

    /** {@code writer} is a job in flight that has newer contents of the array, if there is one. */
    public void putHeap(int parameter, Object array, @Nullable Job writer) {
        long handle = writer == null ? 0 : writer.handle();
        put(parameter, Protocol.ARGUMENT_HEAP, add(array), handle, writer == null ? 0 : writer.indexOf(array));
    }

    /** Passes the scalar results of the stage before, as an array for kernels to read. Null if it is in flight. */
    public void putScalarResults(int parameter, long @Nullable [] known) {
        if (known == null) {
            put(parameter, Protocol.ARGUMENT_PENDING_SCALARS, 0, 0, 0);
        } else {
            put(parameter, Protocol.ARGUMENT_KNOWN_SCALARS, add(known), 0, 0);
        }
    }

    /** Comes after the last argument, so that starting the job allocates nothing. */
    public void endArguments() {
        heap = heapArrays.isEmpty() ? null : heapArrays.toArray();
        for (int at = 0; heap != null && at < heap.length; at++) {
            heap[at] = PackedArray.simplest(heap[at]);
        }
    }

    /** Issues what needs no wait. {@code stageBefore} must stay in flight meanwhile, and {@code graph} may be 0. */
    public void start(long stream, long program, @Nullable Job stageBefore, long graph, boolean launches) {
        try {
            long before = stageBefore == null ? 0 : stageBefore.handle();
            Native.jobStart(stream, program, before, graph, launches, request, heap, reply);
        } catch (RuntimeException | Error e) {
            error = e;
        }
    }

    /** Waits. */
    public void resume() {
        long suspended = reply[Protocol.JOB];
        reply[Protocol.STATUS] = Protocol.STATUS_NONE;
        reply[Protocol.JOB] = 0;
        error = null;
        try {
            Native.jobResume(suspended, heap, reply);
        } catch (RuntimeException | Error e) {
            error = e;
        }
    }

    /** Gives up a job that is out of memory, which then has failed for that reason. */
    public void discard() {
        reply[Protocol.STATUS] = Protocol.STATUS_FAILED;
        Native.jobDiscard(reply[Protocol.JOB]);
        reply[Protocol.JOB] = 0;
    }

    public void copyPageLocked(long stream, long buffer, ByteBuffer host, boolean toDevice) {
        try {
            Native.bufferCopyPageLocked(stream, buffer, host, toDevice, reply);
        } catch (RuntimeException | Error e) {
            error = e;
        }
    }

    /** Waits. It does nothing a second time. */
    public void writeBack() {
        if (has(Protocol.FLAG_WRITES_BACK)) {
            reply[Protocol.FLAGS] &= ~Protocol.FLAG_WRITES_BACK;
            try {
                Native.jobWriteBack(handle(), heap);
            } catch (RuntimeException | Error e) {
                error = e;
            }
        }
    }

    /** Returns a line for each step of a complete job: its kind, bytes, nanoseconds and name. This may throw. */
    public String profile() {
        return handle() == 0 ? "" : Native.jobProfile(handle());
    }

    /** Learns how a job turned out whose ticket is complete, or only lets go of it if its stream has failed. */
    public void finish(boolean streamHasFailed) {
        long job = handle();
        reply[Protocol.JOB] = 0;
        try {
            if (job != 0 && streamHasFailed) {
                Native.jobRelease(job);
            } else if (job != 0) {
                Native.jobFinish(job, reply, firstScalar);
            }
        } catch (RuntimeException | Error e) {
            error = e;
        }
    }

    /** Returns one of the {@code STATUS_} constants. */
    public int status() {
        return (int) reply[Protocol.STATUS];
    }

    public boolean isSuspended() {
        return status() == Protocol.STATUS_WOULD_WAIT || status() == Protocol.STATUS_OUT_OF_MEMORY;
    }

    public boolean isSkippedForStageBefore() {
        return status() == Protocol.STATUS_SKIPPED && detail(0) == Protocol.STAGE_BEFORE;
    }

    public @Nullable Throwable error() {
        return error;
    }

    public long ticket() {
        return reply[Protocol.TICKET];
    }

    public boolean has(int flag) {
        return (reply[Protocol.FLAGS] & flag) != 0;
    }

    /** Returns the words that a fault has recorded, which follow its site. */
    public int[] faultDetails() {
        return Arrays.stream(reply, Protocol.DETAILS + 1, Protocol.HEADER_WORDS).mapToInt(word -> (int) word).toArray();
    }

    public long detail(int index) {
        return reply[Protocol.DETAILS + index];
    }

    /** Returns whether an array parameter may have been changed on the device. */
    public boolean wrote(int parameter) {
        // After a panic, there is no telling how far the job got.
        boolean hasPanicked = error instanceof GpuException e && e.getKind() == Kind.INTERNAL;
        return (hasPanicked && status() == Protocol.STATUS_NONE) || reply[Protocol.HEADER_WORDS + parameter] != 0;
    }

    /** Those that kernels compute are zeros until the job has succeeded. */
    public long[] scalarResults() {
        return Arrays.copyOfRange(reply, firstScalar, firstScalar + scalarCount);
    }

    public long arrayResult(int index, int word) {
        return reply[firstScalar + scalarCount + Protocol.RESULT_WORDS * index + word];
    }

    long handle() {
        return reply[Protocol.JOB];
    }

    private void put(int parameter, int kind, long first, long second, long third) {
        int at = firstArgument + Protocol.ARGUMENT_WORDS * parameter;
        request[at] = kind;
        request[at + 1] = first;
        request[at + 2] = second;
        request[at + 3] = third;
    }

    private int add(Object array) {
        if (indexOf(array) < 0) {
            heapArrays.add(array);
        }
        return indexOf(array);
    }

    @SuppressWarnings("ReferenceEquality")
    private int indexOf(Object array) {
        for (int at = 0; at < heapArrays.size(); at++) {
            if (PackedArray.sourceOf(heapArrays.get(at)) == PackedArray.sourceOf(array)) {
                return at;
            }
        }
        return -1;
    }
}
