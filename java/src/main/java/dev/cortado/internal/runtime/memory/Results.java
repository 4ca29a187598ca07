package dev.cortado.internal.runtime.memory;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.PackedArray;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.ResultBuilder;
import dev.cortado.internal.runtime.jni.Job;
import dev.cortado.internal.runtime.jni.Protocol;
import dev.cortado.internal.runtime.memory.DeviceArray.Absent;
import dev.cortado.internal.runtime.memory.DeviceArray.OnHeap;
import dev.cortado.internal.runtime.schedule.AccessQueue;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Task;
import dev.cortado.internal.runtime.schedule.Waiter;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a submission returns. Its arrays can be named before it has run, so that later work can queue for them.
 *
 * <p>A stage may return what it was given, so the results of several stages can be the same arrays and objects. Those
 * stages are one {@link Family}. Each array and object has one identity in it, on the device and on the heap.
 */
public final class Results extends ResultBuilder {
    private static final long[] NO_SCALARS = {};

    /** Null if the result has no arrays or objects of its own. */
    private final @Nullable Family family;

    private final Completion producer;
    private final DeviceArray[] arrays;
    private volatile long[] scalars = NO_SCALARS;

    /** Of each array, once it has been fetched. Guarded by the family. */
    private @Nullable Object @Nullable [] onHeap;

    /** For each large array, once its size is known and until it has been fetched. */
    private volatile @Nullable EarlyAllocation @Nullable [] early;

    /** Whether somebody is waiting for the value. Until then, the arrays may never be needed on the heap. */
    private volatile boolean isWanted;

    // Guarded by this.
    private @Nullable Adoption adoption;
    private boolean isFinal;

    /** Its monitor keeps a stage from queueing for the device's arrays once the application may have heap objects. */
    private static final class Family {
        final AccessQueue queue = new AccessQueue();
        boolean isPublished;
    }

    /** {@code before} has the results of the stage before, if there is one. */
    public Results(Call call, @Nullable Results before, Completion producer, Owner owner, int ordinal) {
        super(call, before);
        this.producer = producer;
        arrays = new DeviceArray[call.program().arrayResults()];
        if (before != null && call.mayReturnEarlierResult()) {
            family = before.family;
        } else {
            family = arrays.length > 0 || hasParts() ? new Family() : null;
        }
        for (int at = 0; at < arrays.length; at++) {
            arrays[at] = new DeviceArray(requireNonNull(family).queue, owner, ordinal);
        }
    }

    /** Returns the queue in which the producer must write, if it has any arrays to give. */
    public @Nullable AccessQueue queue() {
        return arrays.length == 0 ? null : arrays[0].queue;
    }

    public DeviceArray deviceArray(int index) {
        return arrays[index];
    }

    /** Those that kernels compute are zeros until the work has succeeded. */
    public long[] scalars() {
        return scalars;
    }

    /**
     * Takes the results of a job that has been queued. This is safe to repeat.
     *
     * @param arguments gives an array parameter as a {@link DeviceArray}, or as the job took it from the heap
     * @param write of the new arrays
     */
    public void give(Job job, Context context, IntFunction<@Nullable Object> arguments, @Nullable Write write) {
        takeScalars(job);
        for (int at = 0; at < arrays.length; at++) {
            DeviceArray array = arrays[at];
            if (array.contents() != Absent.NOT_GIVEN) {
                continue;
            }
            long value = job.arrayResult(at, 1);
            switch ((int) job.arrayResult(at, 0)) {
                case Protocol.RESULT_NEW -> {
                    Primitive type = Primitive.ofCode(job.arrayResult(at, 2));
                    array.give(context, value, type, (int) job.arrayResult(at, 3), write);
                    prepare(at, type, array.length(), true);
                }
                case Protocol.RESULT_SAME -> array.becomeAliasOf(arrays[(int) value].resolve());
                case Protocol.RESULT_ARGUMENT -> {
                    Object argument = arguments.apply((int) value);
                    if (argument instanceof DeviceArray earlier) {
                        array.becomeAliasOf(earlier);
                    } else {
                        array.replace(new OnHeap(argument));
                    }
                }
                default -> array.replace(new OnHeap(null));
            }
        }
    }

    /** Notes the sizes of the arrays that a suspended job is going to give, as far as it knows them. */
    public void expect(Job job) {
        for (int at = 0; at < arrays.length; at++) {
            if (job.arrayResult(at, 0) == Protocol.RESULT_EXPECTED) {
                prepare(at, Primitive.ofCode(job.arrayResult(at, 2)), (int) job.arrayResult(at, 3), false);
            }
        }
    }

    /** Called by whoever will ask for the {@link #value}, before waiting for the work. */
    public void want() {
        if (arrays.length > 0 && !isWanted && !producer.isDone()) {
            isWanted = true;
            startAllocating();
        }
    }

    /** Only the thread that issues the work calls this. */
    private void prepare(int index, Primitive type, int length, boolean hasScalars) {
        @Nullable EarlyAllocation[] known = early;
        if ((long) length * type.bytes() < EarlyAllocation.LEAST_BYTES || (known != null && known[index] != null)) {
            return;
        }
        Supplier<Object> allocator = allocatorOf(index, type, length, hasScalars);
        if (allocator != null) {
            known = known == null ? new EarlyAllocation[arrays.length] : known.clone();
            known[index] = new EarlyAllocation(allocator);
            early = known;
            startAllocating();
        }
    }

    private void startAllocating() {
        @Nullable EarlyAllocation[] known = early;
        for (int at = 0; isWanted && known != null && at < known.length; at++) {
            EarlyAllocation allocation = known[at];
            if (allocation != null && !arrays[at].isOwned()) {
                allocation.start();
            }
        }
    }

    /** Called when the work has succeeded and its heap arrays are back, before its future is done. */
    public void succeed(Job job) {
        takeScalars(job);
        settleChoices();
        if (arrays.length > 0) {
            synchronized (this) {
                if (adoption != null) {
                    adoption.copyIfOnHeap();
                }
                isFinal = true;
            }
        }
    }

    /** Frees the new arrays of work that has failed. */
    public void discard(Failure failure) {
        early = null;
        for (DeviceArray array : arrays) {
            array.discard(Write.poisoned(failure));
        }
    }

    public void takeScalars(Job job) {
        if (program().scalarResults() > 0) {
            scalars = job.scalarResults();
        }
    }

    /** Returns whether {@link #value} has nothing to download. */
    public boolean needsNoDownload() {
        return arrays.length == 0 && earlierResults().isEmpty();
    }

    /** Returns the Java result of work that has succeeded, downloading its arrays if need be. */
    public @Nullable Object value(Waiter waiter) {
        if (family == null) {
            return build();
        }
        synchronized (family) {
            family.isPublished = true;
        }
        fetch(waiter);
        earlierResults().forEach(earlier -> ((Results) earlier).fetch(waiter));
        synchronized (family) {
            return build();
        }
    }

    /**
     * Has {@code stage} join its queues, unless the result must be given to it as a heap object: the application may
     * have changed that, and the device has it in another form. Returns whether it did.
     */
    public boolean enrolOnDevice(Task stage) {
        if (family == null || !hasParts()) {
            stage.enrol();
            return true;
        }
        synchronized (family) {
            boolean canFollow = !isOnHeapAlready();
            if (canFollow) {
                stage.enrol();
            }
            return canFollow;
        }
    }

    /** Returns whether {@link #enrolOnDevice} would refuse now. */
    public boolean isOnHeapAlready() {
        if (family == null || !hasParts()) {
            return false;
        }
        synchronized (family) {
            // The rows of the application's own array of arrays are its own again when the work is done.
            Predicate<DeviceArray> isPacked =
                    it -> it.resolve().contents() instanceof OnHeap heap && heap.array() instanceof PackedArray;
            return family.isPublished || (producer.isDone() && Arrays.stream(arrays).anyMatch(isPacked));
        }
    }

    /** Has a new {@code GpuArray} take over the one result, which is an array of {@code type}. */
    public synchronized Adoption adopt(Primitive type) {
        if (adoption == null) {
            DeviceArray handle = arrays[0].newHandle(type);
            Adoption created = new Adoption(arrays[0], handle, producer);
            if (isFinal) {
                created.copyIfOnHeap();
            }
            created.schedule();
            adoption = created;
        }
        return adoption;
    }

    /** Throws if a {@code GpuArray} has taken the result over, and has been closed. */
    public synchronized void requireOpen() {
        if (adoption != null && adoption.handle.resolve() != adoption.handle) {
            adoption.handle.requireOpen();
        }
    }

    private void fetch(Waiter waiter) {
        synchronized (requireNonNull(family)) {
            if (onHeap != null) {
                return;
            }
        }
        @Nullable EarlyAllocation[] targets = early;
        @Nullable Object[] fetched = new Object[arrays.length];
        for (int at = 0; at < arrays.length; at++) {
            if (arrays[at].resolve().contents() instanceof OnHeap heap) {
                fetched[at] = heap.array();
            } else {
                Download download = Transfers.fetch(arrays[at], targets == null ? null : targets[at]);
                waiter.requireOrInherit(download.completion);
                fetched[at] = download.array();
            }
        }
        synchronized (family) {
            onHeap = onHeap == null ? fetched : onHeap;
            early = null;
        }
    }

    @Override
    protected long scalar(int index) {
        return scalars[index];
    }

    @Override
    protected @Nullable Object array(int index) {
        return requireNonNull(onHeap)[index];
    }
}
