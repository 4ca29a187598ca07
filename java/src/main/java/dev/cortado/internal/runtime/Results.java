package dev.cortado.internal.runtime;

import dev.cortado.internal.compile.Primitive;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a submission returns. Its arrays can be named before it has run, so that later work can take turns on them.
 * They share one order, since two of them may turn out to be the same array.
 */
final class Results {
    private static final long[] NO_SCALARS = {};

    private final Task.Gate producerGate;
    private final Completion producer;
    private final DeviceStream stream;
    private @Nullable Turns turns;
    private List<DeviceArray> arrays = List.of();
    private int @Nullable [] sameAs;
    private long[] scalars = NO_SCALARS;
    private boolean given;

    /** Set while the one result is a heap array that has yet to be written back. */
    private volatile @Nullable Unwritten unwritten;

    private record Unwritten(Object array, WriteBack due) {}

    Results(StreamWork work) {
        producerGate = work.gate;
        producer = work.completion;
        stream = work.stream;
    }

    synchronized long[] scalars() {
        return scalars;
    }

    synchronized List<DeviceArray> arrays() {
        return List.copyOf(arrays);
    }

    /** Returns an array result, or what stands for it until there is one. */
    synchronized DeviceArray array(int index) {
        if (turns == null) {
            turns = new Turns(producerGate);
            arrays = new ArrayList<>(2);
        }
        while (arrays.size() <= index) {
            DeviceArray array = new DeviceArray(turns, producer, stream);
            arrays.add(array);
            if (!given) {
                producer.onFailure(array.shaped);
            }
        }
        return arrays.get(sameAs == null || index >= sameAs.length ? index : sameAs[index]);
    }

    /**
     * Returns whether a heap array can be given as the one result, waiting for that if allowed. A {@code GpuArray} that
     * has adopted it takes a copy then, so it needs {@code due} to have written the array back.
     */
    boolean canGiveHeapArray(Object array, @Nullable WriteBack due, boolean mayWait) {
        if (due == null) {
            return true;
        }
        unwritten = new Unwritten(array, due);
        DeviceArray result = array(0);
        result.endAdoption();
        return !result.isOwned() || due.finished.settle(mayWait);
    }

    /** Returns an owned array for a result on the heap that has yet to be written back, or null if there is none. */
    @Nullable DeviceArray copyOnceWrittenBack() {
        Unwritten result = unwritten;
        return result == null ? null : ArrayTasks.copyOnceWrittenBack(result.array, result.due, producer, stream);
    }

    void forgetWriteBack() {
        if (unwritten != null) {
            unwritten = null;
        }
    }

    synchronized void give(Reply reply, Frame frame, @Nullable Doubt doubt) {
        given = true;
        scalars = reply.detail(2) == 0 ? NO_SCALARS : reply.scalars();
        for (int index = 0; index < reply.arrayCount(); index++) {
            DeviceArray array = array(index);
            long value = reply.arrayWord(index, 1);
            array.written(doubt);
            switch (reply.place(index)) {
                case NULL -> array.give(null);
                case HEAP -> {
                    // A copy is no good if the array's write-back has failed, and then so does the work.
                    if (array.isOwned()) {
                        array.written(Doubt.of(producer));
                    }
                    array.give(frame.source(value));
                }
                case DEVICE -> {
                    Primitive elements = Primitive.ofCode(reply.arrayWord(index, 2));
                    array.give(stream.engine, value, elements, (int) reply.arrayWord(index, 3));
                }
                case SAME -> {
                    sameAs = sameAs == null ? IntStream.range(0, reply.arrayCount()).toArray() : sameAs;
                    sameAs[index] = (int) value;
                }
            }
        }
    }

    /** Replaces the scalars, of which those that kernels compute were zeros. */
    synchronized void giveLateScalars(long[] all) {
        scalars = all;
    }

    /** The work ran on the JVM, and returned this array. */
    synchronized void giveArray(@Nullable Object returned) {
        given = true;
        array(0).written(null);
        array(0).give(returned);
    }
}
