package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.PackedArray;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.compile.ResultArray;
import java.lang.reflect.Array;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A submission's arrays: what it must wait for before it can use them, and what it leaves them as.
 *
 * <p>It need not wait for an array that work in flight on its own stream is writing. If that work may fail, its kernels
 * are gated on it. If the array is on the heap and the writer is an earlier stage, they take the device's copy.
 */
final class ArrayArguments {
    private final Call call;
    private final Lineage user;
    private final DeviceStream stream;

    /** A graph's kernels have no gates. */
    private final boolean canGate;

    /** For each array parameter: null, a heap array, a {@link PackedArray} or a {@link DeviceArray}. */
    private final @Nullable Object[] arrays;

    ArrayArguments(Call call, Lineage user, boolean canGate) {
        this.call = call;
        this.user = user;
        this.canGate = canGate;
        stream = user.stream;
        arrays = call.arrays().clone();
    }

    int count() {
        return arrays.length;
    }

    /** Takes from {@code results}, which need not be given yet, the arrays that the call has from the stage before. */
    void name(Results results) {
        @Nullable Object[] declared = call.arrays();
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (declared[parameter] instanceof ResultArray result) {
                arrays[parameter] = results.array(result.index());
            }
        }
    }

    /**
     * As {@link #name}, once the results are given, and packs those that are arrays of arrays.
     *
     * @throws Refusal if the work may write to a row that is in two places
     */
    void resolve(Results results) {
        name(results);
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (arrays[parameter] instanceof DeviceArray array && array.host() instanceof Object[] rows) {
                arrays[parameter] = call.repack(parameter, rows);
            }
        }
    }

    void requireUsable() {
        for (Object argument : arrays) {
            if (argument instanceof DeviceArray array) {
                array.requireUsableOn(stream);
            }
        }
    }

    void takeTurns(Task task) {
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (arrays[parameter] instanceof DeviceArray array && call.program().mayWrite(parameter)) {
                array.turns.write(task);
            }
        }
        for (Object argument : arrays) {
            if (argument instanceof DeviceArray array) {
                array.turns.read(task);
                array.usedOn(stream);
            }
        }
    }

    boolean areSlowToMove() {
        for (Object argument : arrays) {
            if (isSlowToMove(argument)) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether the work can be issued, waiting for that if allowed. */
    boolean areReady(boolean mayWait) {
        if (!mayWait && areSlowToMove()) {
            return false;
        }
        // Write-backs hold memory.
        if (stream.engine.isShortOfMemory() && !stream.writeBacks.settle(mayWait)) {
            return false;
        }
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (arrays[parameter] instanceof DeviceArray array && !canRunAheadOf(array) && !array.settle(mayWait)) {
                return false;
            }
            for (WriteBack due; (due = writeBackInTheWay(parameter)) != null; ) {
                if (!due.finished.settle(mayWait)) {
                    return false;
                }
            }
        }
        return true;
    }

    /** Returns an argument that failed work never gave, if there is one. */
    @Nullable DeviceArray absent() {
        for (Object argument : arrays) {
            if (argument instanceof DeviceArray array && array.absence() != null) {
                return array;
            }
        }
        return null;
    }

    /** Puts the arrays in a frame, once they are ready. */
    void putIn(Frame frame) {
        for (Object argument : arrays) {
            if (argument instanceof DeviceArray array && needsUpload(array)) {
                array.makeResident(stream, array.failure() == null);
            }
        }
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            Allocation buffer = arrays[parameter] instanceof DeviceArray array ? array.allocation() : null;
            if (buffer != null && arrays[parameter] instanceof DeviceArray array) {
                long gate = gateFor(array.doubt(), frame);
                frame.putResident(parameter, buffer, array.isOwned(), array.failure() != null, gate);
            } else {
                Object onHeap = onHeap(parameter);
                if (onHeap != null) {
                    frame.putHeap(parameter, onHeap, stream.writeBacks.lastOf(onHeap));
                }
            }
        }
    }

    DeviceArray onDevice(int parameter) {
        return (DeviceArray) requireNonNull(arrays[parameter]);
    }

    /** Notes the work in flight whose failure, by the reply, would be this work's too. */
    void noteReliance(Reply reply) {
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            Doubt doubt = reply.reliedOn(parameter) ? onDevice(parameter).doubt() : null;
            if (doubt != null) {
                user.relyOn(doubt);
            }
        }
    }

    /** Returns whether the writers of the arrays that the reply relied on are done, waiting for that if allowed. */
    boolean settleInputs(Reply reply, boolean mayWait) {
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (reply.reliedOn(parameter) && !onDevice(parameter).settle(mayWait)) {
                return false;
            }
        }
        return true;
    }

    /** Returns one of those arrays whose writer has failed, if there is one. */
    @Nullable DeviceArray failedInput(Reply reply) {
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (reply.reliedOn(parameter) && onDevice(parameter).failure() != null) {
                return onDevice(parameter);
            }
        }
        return null;
    }

    /** Returns what is left to do for the heap arrays of work that has been issued. */
    WriteBack writeBack(Frame frame, Reply reply) {
        return new WriteBack(user, frame, reply, arrays);
    }

    /** Notes the writes of work that has been issued. */
    void noteWrites(Reply reply, Frame frame) {
        boolean mayNeverRun = frame.stageBefore() != 0;
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (reply.wrote(parameter) && arrays[parameter] instanceof DeviceArray array && isOnDevice(array)) {
                if (!reply.isInDoubt()) {
                    array.written(null);
                } else {
                    array.written(mayNeverRun ? Doubt.revocable(user, array.doubt()) : Doubt.inFlight(user));
                }
            } else if (reply.wrote(parameter) && !reply.writesBack()
                    && arrays[parameter] instanceof PackedArray packed) {
                // A graph has written its heap arrays back already.
                packed.unpack(frame.flat(parameter));
            }
        }
    }

    boolean anyOnDevice(IntPredicate chosen) {
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (chosen.test(parameter) && isOnDevice(arrays[parameter])) {
                return true;
            }
        }
        return false;
    }

    /** Makes the chosen arrays on the device report the work's failure until they are overwritten. */
    void taint(IntPredicate chosen) {
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (chosen.test(parameter) && arrays[parameter] instanceof DeviceArray array
                    && (array.isOwned() || isOnDevice(array))) {
                array.written(Doubt.of(user.completion));
            }
        }
    }

    /** The stage before stands for all earlier ones. Naming it says that the array fails if that stage does. */
    private long gateFor(@Nullable Doubt doubt, Frame frame) {
        if (doubt == null) {
            return 0;
        }
        long gate = doubt.gateOn(stream);
        boolean isCovered = doubt.isOfAStageBefore(user) && gate != frame.stageBefore();
        return isCovered || doubt.isDone() ? 0 : gate;
    }

    /** Trying to issue work with a long heap array would only find that out, unless it finds a refusal to throw. */
    private boolean isSlowToMove(@Nullable Object argument) {
        if (argument == null || argument instanceof DeviceArray) {
            return needsUpload(argument);
        }
        return argument instanceof PackedArray
                || (Array.getLength(argument) > Native.SLOT_BYTES && !call.program().mayRefuse());
    }

    private boolean canRunAheadOf(DeviceArray array) {
        Doubt doubt = array.doubt();
        return doubt == null
                || doubt.isOfAStageBefore(user)
                || (canGate && array.allocation() != null && doubt.gateOn(stream) != 0);
    }

    private @Nullable WriteBack writeBackInTheWay(int parameter) {
        Object onHeap = stream.writeBacks.isEmpty() ? null : onHeap(parameter);
        if (onHeap == null || onHeap instanceof PackedArray) {
            return onHeap == null ? null : stream.writeBacks.last();
        }
        WriteBack due = stream.writeBacks.lastOf(onHeap);
        if (due != null && !due.canLendTo(user)) {
            return due;
        }
        return call.program().mayWrite(parameter) ? stream.writeBacks.inTheWay() : null;
    }

    private @Nullable Object onHeap(int parameter) {
        if (arrays[parameter] instanceof DeviceArray array) {
            return array.allocation() == null ? array.host() : null;
        }
        return arrays[parameter];
    }

    private static boolean needsUpload(@Nullable Object argument) {
        return argument instanceof DeviceArray array && array.isOwned() && array.allocation() == null;
    }

    private static boolean isOnDevice(@Nullable Object argument) {
        return argument instanceof DeviceArray array && array.allocation() != null;
    }
}
