package dev.cortado.internal.compile;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** The kept off-heap memory of some layouts, by address. No two spans overlap, since each byte has one place. */
final class KeptSpans {
    private final List<Mirror> mirrors;
    private final long[] ends;

    KeptSpans(List<Layout> layouts) {
        mirrors = layouts.stream()
                .flatMap(layout -> layout.spans.stream())
                .filter(mirror -> !mirror.data.isReleased())
                .sorted(Comparator.comparingLong(mirror -> spanOf(mirror).address()))
                .toList();
        ends = mirrors.stream().mapToLong(mirror -> spanOf(mirror).end()).toArray();
    }

    List<Mirror> overlapping(OffHeap span) {
        List<Mirror> found = new ArrayList<>(1);
        int first = Arrays.binarySearch(ends, span.address());
        for (int at = Math.abs(first + 1); at < ends.length && spanOf(mirrors.get(at)).overlaps(span); at++) {
            if (mirrors.get(at).data.isKeptHere()) {
                found.add(mirrors.get(at));
            }
        }
        return found;
    }

    /** Widens a call's memory to what is kept, so that a slice uses the device's copy of the whole. */
    OffHeap containing(OffHeap span) {
        for (Mirror mirror : overlapping(span)) {
            OffHeap kept = spanOf(mirror);
            if (kept.contains(span)) {
                return kept.isReadOnly() && !span.isReadOnly() ? kept.join(span) : kept;
            }
        }
        return span;
    }

    private static OffHeap spanOf(Mirror mirror) {
        return (OffHeap) mirror.twin;
    }
}
