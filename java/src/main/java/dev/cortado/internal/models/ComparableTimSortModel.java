package dev.cortado.internal.models;

import org.jspecify.annotations.Nullable;

/** The same sort as {@link TimSortModel}, in the natural order. */
final class ComparableTimSortModel {
    private ComparableTimSortModel() {}

    public static void sort(Object[] a, int from, int until, Object @Nullable [] work, int start, int length) {
        TimSortModel.sort(a, from, until, ComparatorModel.naturalOrder(), work, start, length);
    }
}
