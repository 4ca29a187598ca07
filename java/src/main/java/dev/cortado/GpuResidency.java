package dev.cortado;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.runtime.Residency;
import java.lang.ref.Reference;

/**
 * Heap data that {@link GpuExecutor#keep} has put on the device. Work that uses any of it, by any path and on any
 * stream, uses the device's copy, in the order in which the work was submitted. Any thread may call these methods.
 *
 * <p>Until {@link #close}, the heap's copy is out of date and must not be changed, other than just before {@link
 * #write}. A change is an {@link IllegalStateException} that names the array: at the next {@code toHost} or {@code
 * close}, and on the simulator also at the next submission.
 *
 * <p>A <i>part</i> is a kept array, row, list, buffer or segment, or any object that leads to some.
 */
public final class GpuResidency implements AutoCloseable {
    private final Residency residency;

    /** Keeps the executor from being found abandoned while this is in use. */
    @SuppressWarnings("UnusedVariable")
    private final GpuExecutor executor;

    GpuResidency(GpuExecutor executor, Residency residency) {
        this.executor = executor;
        this.residency = residency;
    }

    /**
     * Copies back what the work submitted so far writes. The data stays on the device. The future fails if work failed
     * while writing any of it, or did not run, as {@link GpuArray#toHost()} does.
     *
     * @throws IllegalStateException if the data was changed on the heap, or this is closed
     */
    public GpuFuture<Void> toHost() {
        try {
            return residency.toHost(null);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /**
     * As {@link #toHost()}, for one part.
     *
     * @throws IllegalArgumentException if none of the part's data is kept here
     */
    public GpuFuture<Void> toHost(Object part) {
        try {
            return residency.toHost(requireNonNull(part, "part"));
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /**
     * Gives later work the values that a part has on the heap now, in place of the device's. It waits for the earlier
     * work that uses the part, and for the upload.
     *
     * @throws IllegalArgumentException if none of the part's data is kept here
     * @throws IllegalStateException if this is closed
     */
    public void write(Object part) {
        try {
            residency.write(requireNonNull(part, "part"));
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Returns how much memory the data takes on the device, which is none once this is closed. */
    public long bytes() {
        return residency.bytes();
    }

    /**
     * Waits for the work that uses the data, copies back what that has written, and frees the device's memory. It does
     * so for all that it can even if it throws. May be called twice.
     *
     * @throws GpuException if a failure of some work has cost the results of other work, or was never retrieved
     * @throws IllegalStateException if an array was changed on the heap, which then keeps the heap's values
     */
    @Override
    public void close() {
        try {
            residency.close();
        } finally {
            Reference.reachabilityFence(this);
        }
    }
}
