package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Finds an array that is in two places among several lists, on many threads and with no atomic operation for each.
 *
 * <p>In a round, every place stores its number in the slot for its array's identity hash, and then looks at who won the
 * slot. If the winner has the same array, that is a repeat. If it has another, the place goes on to the next round. So
 * all the places of one array are settled in the same round, against the same winner.
 */
final class Repeats {
    private static final int MOST_SLOTS = 1 << 30;
    private static final int SPREAD = 0x9E37_79B9;

    private final List<@Nullable Object[]> lists = new ArrayList<>();
    private boolean[] written = {};

    /** The number of each list's first place, and then the number of places. */
    private int[] starts = {0};

    private volatile int @Nullable [] found;

    void add(@Nullable Object[] list, boolean isWritten) {
        int count = lists.size();
        lists.add(list);
        written = Arrays.copyOf(written, count + 1);
        written[count] = isWritten;
        starts = Arrays.copyOf(starts, count + 2);
        starts[count + 1] = Math.addExact(starts[count], list.length);
    }

    /** Returns two lists, at least one of them written, that have the same array, which is not empty; or else null. */
    int @Nullable [] findWritten() {
        int count = starts[lists.size()];
        int[] slots = new int[slotsFor(count)];
        int[] places = null;
        for (int round = 0; count > 0 && found == null; round++) {
            Round current = new Round(slots, places, count, round);
            Chunks.glance(count, current::enter);
            Chunks.glance(count, current::settle);
            count = current.unsettledCount.get();
            places = current.unsettled();
        }
        return found;
    }

    private static int slotsFor(int count) {
        return count > MOST_SLOTS / 2 ? MOST_SLOTS : Integer.highestOneBit(Math.max(count, 2)) * 4;
    }

    private int listOf(int place) {
        int low = 0;
        for (int high = lists.size() - 1; low < high; ) {
            int middle = (low + high + 1) >>> 1;
            if (starts[middle] <= place) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    private @Nullable Object arrayAt(int place) {
        int list = listOf(place);
        return lists.get(list)[place - starts[list]];
    }

    /** The slots need no clearing, since a place looks only at one that it has stored to. */
    private final class Round {
        final AtomicInteger unsettledCount = new AtomicInteger();

        private final int[] slots;

        /** Null for all of them. */
        private final int @Nullable [] places;

        /** For each of those places its slot, or -1. Keeping it spares visiting the arrays twice. */
        private final int[] chosen;

        private final int multiplier;
        private final int shift;
        private final List<int[]> losers = new ArrayList<>();

        Round(int[] slots, int @Nullable [] places, int count, int number) {
            this.slots = slots;
            this.places = places;
            chosen = new int[count];
            multiplier = SPREAD * (2 * number + 1);
            shift = Integer.numberOfLeadingZeros(slotsFor(count) - 1);
        }

        void enter(int from, int until) {
            for (int at = from; at < until; at++) {
                Object array = arrayAt(place(at));
                boolean isEmpty = array == null || Array.getLength(array) == 0;
                chosen[at] = isEmpty ? -1 : (System.identityHashCode(array) * multiplier) >>> shift;
            }
            // A short loop lets the processor wait for many lines at once.
            for (int at = from; at < until; at++) {
                if (chosen[at] >= 0) {
                    slots[chosen[at]] = place(at);
                }
            }
        }

        @SuppressWarnings("ReferenceEquality")
        void settle(int from, int until) {
            for (int at = from; at < until; at++) {
                chosen[at] = chosen[at] < 0 ? place(at) : slots[chosen[at]];
            }
            int end = from;
            for (int at = from; at < until; at++) {
                int place = place(at);
                int winner = chosen[at];
                if (winner == place) {
                    continue;
                }
                if (arrayAt(winner) != arrayAt(place)) {
                    chosen[end++] = place;
                } else if (written[listOf(winner)] || written[listOf(place)]) {
                    found = new int[] {listOf(winner), listOf(place)};
                    return;
                }
            }
            int[] lost = Arrays.copyOfRange(chosen, from, end);
            unsettledCount.addAndGet(lost.length);
            synchronized (losers) {
                losers.add(lost);
            }
        }

        int[] unsettled() {
            int[] all = new int[unsettledCount.get()];
            int start = 0;
            for (int[] lost : losers) {
                System.arraycopy(lost, 0, all, start, lost.length);
                start += lost.length;
            }
            return all;
        }

        private int place(int at) {
            return places == null ? at : places[at];
        }
    }
}
