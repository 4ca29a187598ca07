package dev.cortado.internal.compile;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What is kept, lent and released as one: an array, an array of arrays, a span of off-heap memory, or a table of
 * objects with the arrays that they own.
 *
 * <p>While it is <i>lent</i> to a thread, the heap has its values, and that thread's calls treat it as not kept. The
 * calls of other threads still find it, and have to wait before they can queue.
 */
public final class KeptData {
    public final List<Mirror> mirrors = new ArrayList<>();

    /** What it can be made from again, once its shape has changed. */
    final List<Reach.Found> roots;

    private final String name;
    private final BooleanSupplier hasItsShape;
    private volatile @Nullable Thread borrower;
    private volatile boolean isReleased;

    KeptData(String name, List<Reach.Found> roots, BooleanSupplier hasItsShape) {
        this.name = name;
        this.roots = roots;
        this.hasItsShape = hasItsShape;
    }

    /** Returns whether the heap still has the same rows and objects in the same places. */
    public boolean hasItsShape() {
        return hasItsShape.getAsBoolean();
    }

    public long bytes() {
        return mirrors.stream().mapToLong(mirror -> mirror.bytes).sum();
    }

    /** Null ends the loan. */
    public void lendTo(@Nullable Thread thread) {
        borrower = thread;
        Mirrors.noteChange();
    }

    public void release() {
        isReleased = true;
        for (Mirror mirror : mirrors) {
            if (mirror.twin instanceof OffHeap span) {
                span.release();
            }
        }
    }

    public boolean isReleased() {
        return isReleased;
    }

    /** Returns whether work may join the queues of its device arrays. */
    public boolean isOnDevice() {
        return borrower == null && !isReleased;
    }

    /** Returns whether this thread's calls are to use it. */
    public boolean isKeptHere() {
        return !isReleased && (!Thread.currentThread().equals(borrower) || LayoutBuilder.leavesAsItIs(this));
    }

    @Override
    public String toString() {
        return name;
    }
}
