package dev.cortado.internal.runtime.stream;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Mirror;
import dev.cortado.internal.compile.PackedArray;
import dev.cortado.internal.compile.Program;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.compile.ResultArray;
import dev.cortado.internal.compile.SharedRows;
import dev.cortado.internal.runtime.jni.Job;
import dev.cortado.internal.runtime.jni.Protocol;
import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.DeviceArray.Absent;
import dev.cortado.internal.runtime.memory.DeviceArray.OnDevice;
import dev.cortado.internal.runtime.memory.DeviceArray.OnHeap;
import dev.cortado.internal.runtime.memory.DeviceArray.Snapshot;
import dev.cortado.internal.runtime.memory.KeptArray;
import dev.cortado.internal.runtime.memory.Write;
import dev.cortado.internal.runtime.schedule.Backlog.Kept;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A submission's arrays: what it must wait for before it can use them, and what it leaves them as.
 *
 * <p>It need not wait for an array that work in flight on its own stream is writing. If that work may fail, its kernels
 * are gated on it. If the array is on the heap and the writer is an earlier stage, they start from the device's copy.
 */
final class ArrayArguments {
    /** What each submission of an array of arrays keeps, to know the rows as they were. */
    private static final long BYTES_PER_ROW = 24;

    private final StreamTask user;
    private final Stream stream;
    private final Program program;
    private final @Nullable Stage stage;

    /** A graph's kernels have no gates. */
    private final boolean canGate;

    /** For each array parameter: null, a heap array, a {@link PackedArray} or a {@link DeviceArray}. */
    private final @Nullable Object[] arrays;

    /** For each array parameter that the job was told may not be valid, the write that decides that. */
    private @Nullable Write @Nullable [] writes;

    /** For each array parameter that is kept, which part of its device array it is. */
    private Mirror.@Nullable Part @Nullable [] parts;

    ArrayArguments(StreamTask user, Call call, @Nullable Stage stage, boolean canGate) {
        this.user = user;
        this.stage = stage;
        this.canGate = canGate;
        stream = user.stream;
        program = call.program();
        arrays = call.arrays().clone();
        List<Kept> kept = null;
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (arrays[parameter] instanceof ResultArray result) {
                arrays[parameter] = requireNonNull(stage).before.results.deviceArray(result.index());
            }
            if (arrays[parameter] instanceof Mirror.Part part) {
                parts = parts == null ? new Mirror.Part[arrays.length] : parts;
                parts[parameter] = part;
                arrays[parameter] = KeptArray.of(part.mirror()).array;
            }
            Object onHeap = arrays[parameter];
            if (onHeap instanceof DeviceArray array) {
                user.uses(array.queue, program.mayWrite(parameter));
                onHeap = array.contents() instanceof Snapshot snapshot ? snapshot.array() : null;
            }
            if (onHeap != null) {
                kept = kept == null ? new ArrayList<>(arrays.length) : kept;
                kept.add(new Kept(PackedArray.sourceOf(onHeap), PackedArray.bytesOf(onHeap)));
                if (onHeap instanceof PackedArray packed) {
                    kept.add(new Kept(packed, BYTES_PER_ROW * packed.rows().length));
                }
            }
        }
        if (kept != null) {
            user.keeps(kept);
        }
    }

    /** Checks that the arrays can be used on the stream's device, and ties them to it. */
    void claim() {
        int ordinal = stream.ordinal();
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            Mirror.Part part = partOf(parameter);
            if (part != null) {
                KeptArray.of(part.mirror()).admit(arrays[parameter], ordinal, program.mayWrite(parameter));
            } else if (arrays[parameter] instanceof DeviceArray array) {
                array.requireUsableOn(ordinal);
            }
        }
        for (Object argument : arrays) {
            if (argument instanceof DeviceArray array) {
                array.usedOn(stream.owner, ordinal);
            }
        }
    }

    /** Finds out what each result has turned out to be, once the task has access. */
    void resolve() {
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (arrays[parameter] instanceof DeviceArray declared) {
                DeviceArray array = declared.resolve();
                arrays[parameter] = array.contents() instanceof OnHeap onHeap ? onHeap.array() : array;
            }
        }
    }

    private Mirror.@Nullable Part partOf(int parameter) {
        return parts == null ? null : parts[parameter];
    }

    /** Returns an argument as a result that is that argument has it. A kept array is the application's own. */
    @Nullable Object get(int parameter) {
        Mirror.Part part = partOf(parameter);
        return part == null ? arrays[parameter] : part.original();
    }

    /** Returns work that has to end before the arrays can be used, if there is any. */
    @Nullable Completion obstacle() {
        // Write-backs hold memory, and a graph's hold its own buffers.
        boolean mayPassWriteBacks = canGate && stream.device.reclaimers.get() == 0;
        Completion obstacle = mayPassWriteBacks ? null : Completion.unfinished(stream.writeBacks.last());
        for (int parameter = 0; obstacle == null && parameter < arrays.length; parameter++) {
            Object argument = arrays[parameter];
            if (argument instanceof DeviceArray array) {
                obstacle = writerInTheWay(array);
            } else if (argument != null) {
                obstacle = writeBackInTheWay(argument, program.mayWrite(parameter));
            }
        }
        return obstacle;
    }

    private @Nullable Completion writerInTheWay(DeviceArray array) {
        Write write = array.writeSeenAt(user.time);
        if (write == null || (canGate && write.canGateOn(stream))) {
            return null;
        }
        return isOfAStageBefore(write.work) ? null : array.unfinishedWriter(user.time);
    }

    private @Nullable Completion writeBackInTheWay(Object array, boolean mayWrite) {
        WriteBacks.Entry due = stream.writeBacks.lastOf(array);
        Completion obstacle = due == null || canStartFrom(due, array) ? null : Completion.unfinished(due.work());
        return obstacle == null && mayWrite ? Completion.unfinished(stream.writeBacks.inTheWay()) : obstacle;
    }

    private boolean canStartFrom(WriteBacks.Entry due, Object array) {
        boolean isPlain = !(array instanceof PackedArray) && !due.hasRows();
        return isPlain && !due.compares() && isOfAStageBefore(due.work());
    }

    private boolean isOfAStageBefore(Completion work) {
        return stage != null && stage.follows(work);
    }

    /** Returns whether {@link #makeResident} has nothing to do. */
    boolean areResident() {
        for (Object argument : arrays) {
            if (argument instanceof DeviceArray array && !(array.contents() instanceof OnDevice)) {
                return false;
            }
        }
        return true;
    }

    /** Returns the write that says why one of the arrays does not exist, if one does not. */
    @Nullable Write absence() {
        for (Object argument : arrays) {
            if (argument instanceof DeviceArray array && array.contents() == Absent.NOT_GIVEN) {
                return array.lastWrite();
            }
        }
        return null;
    }

    /** For a worker, and arrays that exist. */
    void makeResident() {
        for (Object argument : arrays) {
            if (argument instanceof DeviceArray array) {
                if (array.contents() == Absent.CLOSED) {
                    throw Failures.of(Kind.CANCELLED, "the stage was not issued: the GpuArray is closed");
                }
                Reclaimer.makeResident(array, stream, true);
            }
        }
    }

    /** Gives the arrays to a job, once they are resident and nothing is in their way. */
    void putIn(Job job) {
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            Object argument = arrays[parameter];
            if (argument instanceof DeviceArray array) {
                if (!(array.contents() instanceof OnDevice resident)) {
                    throw new IllegalStateException("the array was a result of work that has just failed");
                }
                long buffer = resident.buffer().handle;
                Mirror.Part part = partOf(parameter);
                if (part == null || part.isWhole()) {
                    job.putResident(parameter, buffer, contentsOf(array, parameter), part == null && array.isOwned());
                } else {
                    job.putResidentPart(parameter, buffer, part.offset(), part.bytes(), contentsOf(array, parameter));
                }
            } else if (argument != null) {
                WriteBacks.Entry due = stream.writeBacks.lastOf(argument);
                job.putHeap(parameter, argument, due != null && canStartFrom(due, argument) ? due.job() : null);
            }
        }
        job.endArguments();
    }

    /** A stage's gate on the stage before is shut by the failure of any earlier one. */
    private int contentsOf(DeviceArray array, int parameter) {
        Write write = array.writeSeenAt(user.time);
        if (write == null) {
            return Protocol.CONTENTS_VALID;
        }
        writes = writes == null ? new Write[arrays.length] : writes;
        writes[parameter] = write;
        if (isOfAStageBefore(write.work)) {
            return Protocol.CONTENTS_VALID;
        }
        if (write.work.isDone()) {
            return write.work.failure() == null ? Protocol.CONTENTS_VALID : Protocol.CONTENTS_POISONED;
        }
        return Protocol.CONTENTS_PENDING;
    }

    /** Returns the write that the job has named as its reason for stopping. */
    Write writeOf(int parameter) {
        return requireNonNull(requireNonNull(writes)[parameter]);
    }

    /** Notes the writes of a job that has been queued. This is safe to repeat. */
    void noteQueued(Job job) {
        List<Object> toWriteBack = job.has(Protocol.FLAG_WRITES_BACK) ? new ArrayList<>() : null;
        Write pending = null;
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            Object argument = arrays[parameter];
            if (argument == null || !job.wrote(parameter)) {
                continue;
            }
            Mirror.Part part = partOf(parameter);
            if (part != null) {
                KeptArray.of(part.mirror()).writtenBy(user.completion, part);
            }
            if (!(argument instanceof DeviceArray array)) {
                if (toWriteBack != null) {
                    toWriteBack.add(argument);
                }
            } else if (job.has(Protocol.FLAG_CONDITIONAL)) {
                array.written(Write.conditional(user.completion, array.lastWrite(), user.time));
            } else {
                pending = pending == null ? pendingWrite(job) : pending;
                array.written(pending);
            }
        }
        if (toWriteBack != null) {
            long bytes = toWriteBack.stream().mapToLong(PackedArray::bytesOf).sum();
            boolean compares = job.has(Protocol.FLAG_COMPARES);
            stream.writeBacks.add(new WriteBacks.Entry(user.completion, job, toWriteBack, bytes, compares));
        }
    }

    @Nullable Write pendingWrite(Job job) {
        return job.has(Protocol.FLAG_MAY_FAIL) ? Write.pending(user.completion, stream) : null;
    }

    /** Has every array that the work may write report its failure. Those not {@code poisoned} are as they were. */
    void noteFailure(Failure failure, IntPredicate poisoned) {
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (program.mayWrite(parameter) && arrays[parameter] instanceof DeviceArray array) {
                if (poisoned.test(parameter)) {
                    array.written(Write.poisoned(failure));
                } else {
                    array.skipped(failure, user.time);
                }
            }
        }
    }

    boolean anyOnDevice(IntPredicate chosen) {
        return IntStream.range(0, arrays.length).anyMatch(at -> arrays[at] instanceof DeviceArray && chosen.test(at));
    }

    /** Throws a {@link Refusal} if the stage before has given a row that is in another argument too. */
    void refuseSharedRows() {
        if (stage != null) {
            SharedRows.refuseIfWritten(program, arrays);
        }
    }
}
