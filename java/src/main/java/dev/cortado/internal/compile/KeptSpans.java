package dev.cortado.internal.compile;

/** Widens a call's off-heap memory to what is kept, so that a slice uses the device's copy of the whole. */
final class KeptSpans {
    private KeptSpans() {}

    /** Returns a span with the bytes of the kept one that holds {@code span}, or else {@code span} itself. */
    static OffHeap containing(OffHeap span) {
        if (Mirrors.isEmpty()) {
            return span;
        }
        for (Mirror mirror : Mirrors.overlapping(span)) {
            OffHeap kept = (OffHeap) mirror.twin;
            if (kept.contains(span)) {
                return kept.isReadOnly() && !span.isReadOnly() ? kept.join(span) : kept;
            }
        }
        return span;
    }
}
