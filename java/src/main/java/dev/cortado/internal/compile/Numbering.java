package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Objects in a row, and an index from each to its place. Finding that a long array holds no object twice is most of
 * the work, so several threads fill the index at once, which an {@code IdentityHashMap} does not allow.
 */
final class Numbering {
    private static final int MAX_SIZE = 1 << 29;
    private static final int SPREAD = 0x9E3779B9;

    /** Objects of other classes are only read, so they may have several rows, and stay out of the index. */
    private final Predicate<Class<?>> hasIdentity;

    private @Nullable Object[] objects = {};
    private int size;

    /** Open addressing. A slot is 0, or one more than a row. */
    private AtomicIntegerArray index = new AtomicIntegerArray(0);

    private int indexed;

    Numbering(Predicate<Class<?>> hasIdentity) {
        this.hasIdentity = hasIdentity;
    }

    int size() {
        return size;
    }

    /** Returns the objects by row, with spare room after them. A row that a null took holds null. */
    @Nullable Object[] objects() {
        return objects;
    }

    /** Returns the row of an object of a class with identity, or -1. */
    @SuppressWarnings("ReferenceEquality")
    int find(Object object) {
        int mask = index.length() - 1;
        if (mask < 0) {
            return -1;
        }
        for (int at = home(object, mask); ; at++) {
            int found = index.get(at & mask);
            if (found == 0 || objects[found - 1] == object) {
                return found - 1;
            }
        }
    }

    private static int home(@Nullable Object object, int mask) {
        return (System.identityHashCode(object) * SPREAD) >>> Integer.numberOfLeadingZeros(mask);
    }

    /** Returns an object's row, giving it one if need be. */
    int add(Object object) {
        reserve(1);
        objects[size] = object;
        if (!hasIdentity.test(object.getClass())) {
            return size++;
        }
        reserveIndex(1);
        int row = claim(size);
        if (row == size) {
            size++;
            indexed++;
        }
        return row;
    }

    /**
     * Gives each element the next row, nulls too. Returns false, and does nothing, if one has a row already.
     *
     * @param classes those of the elements
     */
    boolean addAll(@Nullable Object[] batch, int count, Class<?>[] classes) {
        reserve(count);
        System.arraycopy(batch, 0, objects, size, count);
        if (Arrays.stream(classes).anyMatch(hasIdentity)) {
            reserveIndex(count);
            if (!claimAll(size, count)) {
                rebuildIndex(index.length());
                return false;
            }
            indexed += count;
        }
        size += count;
        return true;
    }

    private void reserve(int more) {
        if (more > MAX_SIZE - size) {
            throw new LinkFailure(
                    Reason.TOO_LARGE,
                    "the work reaches more than " + MAX_SIZE + " objects",
                    "Split the work into smaller submissions.");
        }
        if (size + more > objects.length) {
            objects = Arrays.copyOf(objects, Math.max(size + more, Math.min(2 * size, MAX_SIZE)));
        }
    }

    private void reserveIndex(int more) {
        if (2L * (indexed + more) > index.length()) {
            rebuildIndex(Math.max(4, Integer.highestOneBit(2 * (indexed + more) - 1) << 1));
        }
    }

    private void rebuildIndex(int slots) {
        index = new AtomicIntegerArray(slots);
        if (indexed > 0) {
            claimAll(0, size);
        }
    }

    private boolean claimAll(int first, int count) {
        AtomicBoolean areNew = new AtomicBoolean(true);
        Chunks.glance(count, (from, until) -> {
            Class<?> last = null;
            boolean isIndexed = false;
            for (int row = first + from; row < first + until; row++) {
                Object object = objects[row];
                if (object != null && object.getClass() != last) {
                    last = object.getClass();
                    isIndexed = hasIdentity.test(last);
                }
                if (object != null && isIndexed && claim(row) != row) {
                    areNew.set(false);
                    return;
                }
            }
        });
        return areNew.get();
    }

    /** Enters a row in the index, unless its object is there. Returns the row that the index has for it. */
    @SuppressWarnings("ReferenceEquality")
    private int claim(int row) {
        AtomicIntegerArray slots = index;
        Object object = objects[row];
        int mask = slots.length() - 1;
        for (int at = home(object, mask); ; at++) {
            int found = slots.compareAndExchange(at & mask, 0, row + 1);
            if (found == 0 || objects[found - 1] == object) {
                return found == 0 ? row : found - 1;
            }
        }
    }
}
