package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A submission's place among the work in flight on its stream: what it was issued behind without knowing how that
 * would end. It refers to no array, so that arrays and later work can keep it.
 */
final class Lineage {
    final Completion completion;
    final DeviceStream stream;

    /** Set when the work is issued. */
    volatile long ticket;

    private volatile @Nullable Lineage stageBefore;
    private List<Doubt> inputs = List.of();
    private volatile boolean neverRan;

    Lineage(StreamWork work, @Nullable Lineage stageBefore) {
        completion = work.completion;
        stream = work.stream;
        this.stageBefore = stageBefore;
    }

    /** May answer false for a stage that is done. */
    boolean follows(@Nullable Lineage stage) {
        for (Lineage earlier = stageBefore; earlier != null; earlier = earlier.stageBefore) {
            if (earlier == stage) {
                return true;
            }
        }
        return false;
    }

    /** Notes that the work fails if the writer of one of its arrays does. */
    void relyOn(Doubt input) {
        inputs = inputs.isEmpty() ? new ArrayList<>(2) : inputs;
        inputs.add(input);
    }

    /** Returns whether the device skipped the work because an earlier stage had failed. */
    boolean neverRan() {
        return neverRan;
    }

    /** Returns the failure that the work takes from earlier work, all of which is done. */
    @Nullable GpuException inherit(boolean skipped) {
        Lineage before = stageBefore;
        GpuException failure = before == null ? null : before.completion.failure();
        if (skipped && failure != null) {
            neverRan = true;
        }
        for (Doubt input : inputs) {
            failure = failure == null ? input.failure() : failure;
        }
        return failure;
    }

    /** So that a long chain does not stay reachable from its last stage. */
    void forget() {
        if (stageBefore != null) {
            stageBefore = null;
        }
        inputs = List.of();
    }
}
