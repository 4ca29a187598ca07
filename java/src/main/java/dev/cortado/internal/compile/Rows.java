package dev.cortado.internal.compile;

import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAccumulator;
import org.jspecify.annotations.Nullable;

/** The innermost rows of an array of arrays, as they were at one moment. The flat form has them end to end. */
public final class Rows implements PackedArray {
    /** HotSpot allocates nothing longer. */
    static final int MAX_LENGTH = Integer.MAX_VALUE - 8;

    /** What was last made of each array, by its hash. Comparing references is much cheaper than visiting the rows. */
    private static final AtomicReferenceArray<@Nullable WeakReference<Rows>> RECENT = new AtomicReferenceArray<>(1024);

    /** The arguments with which {@link SharedRows} last found these rows to be fit. */
    volatile @Nullable Object fitWith;

    private final Object[] source;

    /** All the parts at each depth, in order. The first has only the source, and the last has the rows. */
    private final @Nullable Object[][] levels;

    private final @Nullable Object[] rows;
    private final int[] dimensions;
    private final boolean isRectangular;
    private final long length;
    private final int shortest;
    private final int longest;

    /** Null if the rows all have the same length. */
    private final int @Nullable [] starts;

    private volatile int @Nullable [] lengths;

    /** The least and greatest length among some arrays. That of null is -1. */
    private record Extremes(int least, int greatest) {
        static Extremes of(@Nullable Object[] arrays, int from, int until) {
            int least = Integer.MAX_VALUE;
            int greatest = -1;
            for (int at = from; at < until; at++) {
                int length = lengthOf(arrays[at]);
                least = Math.min(least, length);
                greatest = Math.max(greatest, length);
            }
            return new Extremes(least, greatest);
        }

        static Extremes of(@Nullable Object[] arrays) {
            if (!Chunks.isWorthGlancingTogether(arrays.length)) {
                return arrays.length == 0 ? new Extremes(0, 0) : of(arrays, 0, arrays.length);
            }
            LongAccumulator least = new LongAccumulator(Math::min, Integer.MAX_VALUE);
            LongAccumulator greatest = new LongAccumulator(Math::max, -1);
            Chunks.glance(arrays.length, (from, until) -> {
                Extremes some = of(arrays, from, until);
                least.accumulate(some.least);
                greatest.accumulate(some.greatest);
            });
            return new Extremes(least.intValue(), greatest.intValue());
        }

        boolean areEqual() {
            return least == greatest && least >= 0;
        }
    }

    /** {@link #of} is quicker for an array that may have been seen before. */
    public Rows(Object[] source, int rank) {
        this.source = source;
        levels = new Object[rank][];
        levels[0] = new Object[] {source};
        dimensions = new int[rank];
        boolean areAlike = true;
        boolean areFewEnough = true;
        Extremes extremes = Extremes.of(levels[0]);
        for (int depth = 1; depth < rank; depth++) {
            areAlike &= extremes.areEqual();
            dimensions[depth - 1] = Math.max(extremes.greatest, 0);
            long count = totalLength(levels[depth - 1]);
            areFewEnough &= count <= MAX_LENGTH;
            levels[depth] = areFewEnough ? childrenOf(levels[depth - 1], (int) count) : new Object[0];
            extremes = Extremes.of(levels[depth]);
        }
        rows = levels[rank - 1];
        shortest = extremes.least;
        longest = extremes.greatest;
        dimensions[rank - 1] = Math.max(longest, 0);
        isRectangular = areAlike && extremes.areEqual();
        long total = extremes.areEqual() ? (long) rows.length * longest : 0;
        int[] offsets = null;
        if (!extremes.areEqual()) {
            int[] each = lengths();
            offsets = new int[rows.length];
            for (int row = 0; row < offsets.length; row++) {
                offsets[row] = (int) total;
                total += Math.max(each[row], 0);
            }
        }
        starts = offsets;
        length = areFewEnough ? total : Long.MAX_VALUE;
    }

    /** Returns the rows that an array has now: the same object as last time, if they are the same and that is alive. */
    @SuppressWarnings("ReferenceEquality")
    public static Rows of(Object[] source, int rank) {
        Rows kept = Mirrors.rowsOf(source);
        if (kept != null) {
            return kept;
        }
        int slot = System.identityHashCode(source) & (RECENT.length() - 1);
        WeakReference<Rows> recent = RECENT.get(slot);
        Rows rows = recent == null ? null : recent.get();
        if (rows == null || rows.source != source || !rows.isCurrent()) {
            rows = new Rows(source, rank);
            RECENT.set(slot, new WeakReference<>(rows));
        }
        return rows;
    }

    /** Returns whether the source still has the very same parts. */
    public boolean isCurrent() {
        boolean isSame = fitsOneArray();
        for (int depth = 1; isSame && depth < levels.length; depth++) {
            int start = 0;
            for (Object parent : levels[depth - 1]) {
                if (parent instanceof Object[] children) {
                    isSame = isSame && areSame(children, levels[depth], start);
                    start += children.length;
                }
            }
        }
        return isSame;
    }

    public boolean isRectangular() {
        return isRectangular;
    }

    public boolean fitsOneArray() {
        return length <= MAX_LENGTH;
    }

    /** Only for a rectangular array. Nobody may write it, nor the next two. */
    public int[] dimensions() {
        return dimensions;
    }

    /** Returns where each row starts. Only for rows that differ in length, or are null. */
    public int[] starts() {
        return Objects.requireNonNull(starts);
    }

    /** Returns each row's length, or -1 where it is null. */
    public int[] lengths() {
        int[] known = lengths;
        if (known != null) {
            return known;
        }
        int[] each = new int[rows.length];
        Chunks.glance(each.length, (from, until) -> {
            for (int row = from; row < until; row++) {
                each[row] = lengthOf(rows[row]);
            }
        });
        lengths = each;
        return each;
    }

    /** Returns false only if no row has this length. */
    boolean mayHaveLengthWithin(int least, int greatest) {
        return Math.max(Math.max(shortest, least), 1) <= Math.min(longest, greatest);
    }

    boolean mayShareWith(Rows other) {
        return arrayType() == other.arrayType() && mayHaveLengthWithin(other.shortest, other.longest);
    }

    @Override
    public @Nullable Object[] rows() {
        return rows;
    }

    @Override
    public @Nullable Object part(int depth, int position) {
        return levels[depth][position];
    }

    @Override
    public int start(int row) {
        return starts == null ? row * longest : row < starts.length ? starts[row] : (int) length;
    }

    @Override
    public Class<?> arrayType() {
        Class<?> type = source.getClass();
        for (int depth = 1; depth < levels.length; depth++) {
            type = type.getComponentType();
        }
        return type;
    }

    @Override
    public int length() {
        return (int) length;
    }

    @Override
    public Object source() {
        return source;
    }

    private static int lengthOf(@Nullable Object array) {
        return array == null ? -1 : Array.getLength(array);
    }

    private static long totalLength(@Nullable Object[] arrays) {
        long total = 0;
        for (Object array : arrays) {
            total += Math.max(lengthOf(array), 0);
        }
        return total;
    }

    private static @Nullable Object[] childrenOf(@Nullable Object[] parents, int count) {
        if (parents.length == 1 && parents[0] instanceof Object[] children) {
            return children.clone();
        }
        @Nullable Object[] all = new Object[count];
        int start = 0;
        for (Object parent : parents) {
            if (parent instanceof Object[] children) {
                System.arraycopy(children, 0, all, start, children.length);
                start += children.length;
            }
        }
        return all;
    }

    private static boolean areSame(Object[] some, @Nullable Object[] all, int start) {
        if (!Chunks.isWorthGlancingTogether(some.length)) {
            return areSame(some, 0, some.length, all, start);
        }
        AtomicBoolean differ = new AtomicBoolean();
        Chunks.glance(some.length, (from, until) -> {
            if (!areSame(some, from, until, all, start)) {
                differ.set(true);
            }
        });
        return !differ.get();
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean areSame(Object[] some, int from, int until, @Nullable Object[] all, int start) {
        for (int at = from; at < until; at++) {
            if (some[at] != all[start + at]) {
                return false;
            }
        }
        return true;
    }
}
