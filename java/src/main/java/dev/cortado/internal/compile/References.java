package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The elements of an array of objects, or the values of a field, each as the row of its object. Primitive arrays have
 * no columns, so they are numbered apart, and go to the device as an array of arrays.
 */
final class References {
    /** Stands for the value of an object that has no such field. */
    static final Object ABSENT = new Object();

    private static final int MAX_CLASSES = 64;

    final Store store;

    private final Numbering table;
    private final Numbering arrays = new Numbering(type -> true);
    private final Set<Class<?>> classes = ConcurrentHashMap.newKeySet();
    private volatile boolean hasNull;

    private int count;
    private int first;

    /** Null for as long as they are contiguous. A null's row is -1. */
    private int @Nullable [] rows;

    /** Set if they are kept, so that every call is given the same arrays. */
    private @Nullable Frozen frozen;

    @SuppressWarnings("ArrayRecordComponent")
    private record Frozen(Targets targets, Arguments arguments, Object @Nullable [] arrays) {}

    /**
     * What a program may assume of them.
     *
     * @param classes in the order in which the kinds number them; or else the one class of primitive array
     */
    record Targets(List<Class<?>> classes, boolean hasNull, boolean isContiguous) {
        boolean areRows() {
            return classes.size() == 1 && Primitive.rank(classes.get(0)) == 1;
        }

        /** Code for scattered rows could take contiguous ones too, but it may be refused where theirs is not. */
        boolean covers(Targets other) {
            return classes.containsAll(other.classes)
                    && (hasNull || !other.hasNull)
                    && isContiguous == other.isContiguous
                    && areRows() == other.areRows();
        }

        Wire.Writer writeTo(Wire.Writer out, ClassTable numbers) {
            List<Class<?>> listed = areRows() ? List.of() : classes;
            out.number(listed.size());
            listed.forEach(type -> out.number(numbers.numberOf(type)));
            return out.flag(hasNull).flag(isContiguous).flag(areRows());
        }
    }

    /** Writes to the place on the heap that one of them was read from. */
    interface Store {
        void set(int position, @Nullable Object value);
    }

    References(Numbering table, Class<?> declared, Store store) {
        this.table = table;
        this.store = store;
        if (Primitive.rank(declared) == 1) {
            classes.add(declared);
        }
    }

    Numbering table() {
        return table;
    }

    int count() {
        return count;
    }

    /** Adds the first {@code more} of a batch, which it changes only where that holds {@link #ABSENT}. */
    void append(@Nullable Object[] batch, int more) {
        survey(batch, more);
        Numbering numbering = numbering();
        int next = numbering.size();
        if (count == 0 && numbering.addAll(batch, more, classes.toArray(new Class<?>[0]))) {
            first = next;
            count = more;
            return;
        }
        int[] all = rows == null ? contiguousRows() : rows;
        all = count + more <= all.length ? all : Arrays.copyOf(all, Math.max(count + more, 2 * count));
        for (int at = 0; at < more; at++) {
            Object target = batch[at];
            all[count++] = target == null ? -1 : numbering.add(target);
        }
        rows = all;
    }

    @SuppressWarnings("ReferenceEquality")
    private void survey(@Nullable Object[] batch, int more) {
        Chunks.glance(more, (from, until) -> {
            Class<?> last = null;
            for (int at = from; at < until; at++) {
                Object target = batch[at];
                if (target == ABSENT) {
                    batch[at] = null;
                } else if (target == null) {
                    hasNull = true;
                } else if (target.getClass() != last) {
                    last = target.getClass();
                    classes.add(last);
                }
            }
        });
        if (classes.size() > MAX_CLASSES || (classes.size() > 1 && arrayClass() != null)) {
            throw new LinkFailure(
                    Reason.TYPE_MISMATCH,
                    "one array or field holds primitive arrays beside other objects, or objects of more than "
                            + MAX_CLASSES + " classes",
                    "Keep each kind in an array or a field of its own.");
        }
    }

    private @Nullable Class<?> arrayClass() {
        for (Class<?> type : classes) {
            if (Primitive.rank(type) == 1) {
                return type;
            }
        }
        return null;
    }

    private Numbering numbering() {
        return arrayClass() == null ? table : arrays;
    }

    private int[] contiguousRows() {
        @Nullable Object[] objects = numbering().objects();
        int[] all = new int[count];
        Arrays.setAll(all, at -> first + at >= objects.length || objects[first + at] == null ? -1 : first + at);
        return all;
    }

    /** Returns one of them as it was when it was added. */
    @Nullable Object get(int position) {
        int row = rows == null ? first + position : rows[position];
        return row < 0 ? null : numbering().objects()[row];
    }

    /** Returns the arrays that {@link #bind} gives from now on, other than to a program that assumes less. */
    List<Object> freeze() {
        Arguments bound = new Arguments(0, 0);
        bind(targets(), bound);
        frozen = new Frozen(targets(), bound, targets().areRows() ? arrays() : null);
        return Arrays.stream(bound.arrays()).filter(Objects::nonNull).toList();
    }

    Targets targets() {
        if (frozen != null) {
            return frozen.targets;
        }
        List<Class<?>> sorted = new ArrayList<>(classes);
        sorted.sort(Comparator.comparing(Class::getName));
        return new Targets(List.copyOf(sorted), hasNull, rows == null);
    }

    /** Returns the primitive arrays by their rows, and then a null if one is needed that has no row. */
    Object[] arrays() {
        if (frozen != null) {
            return Objects.requireNonNull(frozen.arrays);
        }
        Class<?> type = Objects.requireNonNull(arrayClass());
        Object[] all = (Object[]) Array.newInstance(type, arrays.size() + (rows != null && hasNull ? 1 : 0));
        System.arraycopy(arrays.objects(), 0, all, 0, arrays.size());
        return all;
    }

    /** Adds their parameters to {@code out}, and returns whether they are as the program assumes. */
    boolean bind(Targets assumed, Arguments out) {
        if (!assumed.covers(targets())) {
            return false;
        }
        if (frozen != null && frozen.targets.covers(assumed)) {
            for (long scalar : frozen.arguments.scalars()) {
                out.addScalar(scalar);
            }
            for (Object array : frozen.arguments.arrays()) {
                out.addArray(array);
            }
            return true;
        }
        out.addScalar(count);
        int[] known = rows;
        if (known == null) {
            out.addScalar(first);
        } else {
            int[] all = new int[count];
            int forNull = assumed.areRows() && hasNull ? arrays.size() : 0;
            Arrays.setAll(all, at -> known[at] < 0 ? forNull : known[at]);
            out.addArray(all);
        }
        if (!assumed.areRows() && assumed.classes.size() + (assumed.hasNull ? 1 : 0) > 1) {
            out.addArray(kinds(assumed.classes));
        }
        return true;
    }

    private byte[] kinds(List<Class<?>> order) {
        byte[] kinds = new byte[count];
        @Nullable Object[] objects = table.objects();
        int[] known = rows;
        Chunks.glance(count, (from, until) -> {
            for (int at = from; at < until; at++) {
                int row = known == null ? first + at : known[at];
                Object target = row < 0 ? null : objects[row];
                kinds[at] = (byte) (target == null ? order.size() : order.indexOf(target.getClass()));
            }
        });
        return kinds;
    }
}
