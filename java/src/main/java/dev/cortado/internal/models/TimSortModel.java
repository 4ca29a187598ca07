package dev.cortado.internal.models;

import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The stable sort of objects: by insertion within a loop, and otherwise a parallel merge sort. */
final class TimSortModel {
    private TimSortModel() {}

    public static <T> void sort(
            T[] a, int from, int until, Comparator<? super T> order, T @Nullable [] work, int start, int length) {
        if (until - from < 2) {
            return;
        }
        if (Translation.isInLoop()) {
            insertionSort(a, from, until, order);
            return;
        }
        T[] unsorted = a.clone();
        int[] sorted = sortedIndices(from, until, (i, j) -> order.compare(unsorted[j], unsorted[i]) >= 0);
        for (int i = 0; i < sorted.length; i++) {
            a[from + i] = unsorted[sorted[i]];
        }
    }

    private static <T> void insertionSort(T[] a, int from, int until, Comparator<? super T> order) {
        for (int next = from + 1; next < until; next++) {
            T element = a[next];
            int hole = next;
            while (hole > from && order.compare(element, a[hole - 1]) < 0) {
                a[hole] = a[hole - 1];
                hole--;
            }
            a[hole] = element;
        }
    }

    private static int[] sortedIndices(int from, int until, Precedence precedence) {
        int[] runs = IntStream.range(from, until).toArray();
        int[] merged = new int[runs.length];
        for (int shift = 0; shift < Integer.SIZE - Integer.numberOfLeadingZeros(runs.length - 1); shift++) {
            for (int i = 0; i < runs.length; i++) {
                merged[i] = merge(runs, i, 1 << shift, precedence);
            }
            System.arraycopy(merged, 0, runs, 0, runs.length);
        }
        int[] uses = new int[runs.length];
        for (int index : runs) {
            uses[index - from]++;
        }
        if (Arrays.stream(uses).max().getAsInt() > 1) {
            throw Translation.unsupported("with a comparator that is not a total order");
        }
        return runs;
    }

    /** Returns what merging two runs puts at a position. It searches for how many before that come from the first. */
    private static int merge(int[] runs, int position, int width, Precedence precedence) {
        int left = position & -(2 * width);
        int right = left + Math.min(width, runs.length - left);
        int end = right + Math.min(width, runs.length - right);
        int low = Math.max(left, position - (end - right));
        int high = Math.min(right, position);
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (precedence.staysBefore(runs[middle], runs[right + (position - middle) - 1])) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        int other = right + (position - low);
        boolean isFromLeft = other == end || (low < right && precedence.staysBefore(runs[low], runs[other]));
        return runs[isFromLeft ? low : other];
    }

    private interface Precedence {
        boolean staysBefore(int earlier, int later);
    }
}
