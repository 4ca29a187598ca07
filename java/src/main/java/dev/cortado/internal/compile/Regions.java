package dev.cortado.internal.compile;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sorts out one call's off-heap memory. Spans that overlap make one <i>region</i>, which the program takes for one
 * array. A region lies in a <i>block</i>, which is what the runtime copies: the region itself, or a span that is kept.
 */
final class Regions {
    /** A region's start in its block, its size and its address. */
    static final int SCALARS = 3;

    static final int WIDEST_WINDOW = 31;

    /** A region starts at a multiple of this in its block, so that a warp's accesses are as aligned as they can be. */
    private static final long START_ALIGNMENT = 256;

    /** A region of 2 to this power of bytes is too large for one view. Only tests change it. */
    static volatile int window = WIDEST_WINDOW;

    private final List<Use> uses = new ArrayList<>();

    /** What the compiler knows of a region, as {@code bytes.rs} describes it. */
    record Facts(int first, int zeros, int window) {}

    /** A span, and the positions of its parameters. */
    private record Use(int number, OffHeap span, int array, int scalar) {}

    /** Returns how many of an address's low bits are clear, as far as that matters to any number. */
    static int zerosOf(long address) {
        return Long.numberOfTrailingZeros(address | Long.BYTES);
    }

    /** Returns whether a program that assumes some facts is right for others. */
    static boolean satisfy(List<Facts> found, List<Facts> assumed) {
        for (int at = 0; at < assumed.size(); at++) {
            Facts own = found.get(at);
            Facts wanted = assumed.get(at);
            if (own.first != wanted.first || own.window != wanted.window || own.zeros < wanted.zeros) {
                return false;
            }
        }
        return true;
    }

    void add(OffHeap span, int array, int scalar) {
        uses.add(new Use(uses.size(), span, array, scalar));
    }

    /** Sets the parameters, and describes the region of each span. */
    List<Facts> place(@Nullable Object[] arrays, long[] scalars) {
        Facts[] facts = new Facts[uses.size()];
        List<Use> sorted = new ArrayList<>();
        for (Use use : uses) {
            if (use.span.bytes() == 0) {
                placeRegion(List.of(use), use.span, facts, arrays, scalars);
            } else {
                sorted.add(use);
            }
        }
        sorted.sort(Comparator.comparingLong(use -> use.span.address()));
        for (int from = 0, to; from < sorted.size(); from = to) {
            OffHeap block = Mirrors.containing(sorted.get(from).span);
            for (to = from + 1; to < sorted.size() && block.overlaps(sorted.get(to).span); to++) {
                OffHeap next = Mirrors.containing(sorted.get(to).span);
                block = next.equals(block) ? block : block.join(next);
            }
            placeBlock(sorted.subList(from, to), block, facts, arrays, scalars);
        }
        return Arrays.asList(facts);
    }

    private static void placeBlock(
            List<Use> sorted, OffHeap block, Facts[] facts, @Nullable Object[] arrays, long[] scalars) {
        for (int from = 0, to; from < sorted.size(); from = to) {
            long end = sorted.get(from).span.end();
            for (to = from + 1; to < sorted.size() && sorted.get(to).span.address() < end; to++) {
                end = Math.max(end, sorted.get(to).span.end());
            }
            placeRegion(sorted.subList(from, to), block, facts, arrays, scalars);
        }
    }

    private static void placeRegion(
            List<Use> sorted, OffHeap block, Facts[] facts, @Nullable Object[] arrays, long[] scalars) {
        int first = Integer.MAX_VALUE;
        long end = 0;
        for (Use use : sorted) {
            first = Math.min(first, use.number);
            end = Math.max(end, use.span.end() - block.address());
        }
        long start = (sorted.get(0).span.address() - block.address()) & -START_ALIGNMENT;
        int bits = window;
        boolean isLarge = end - start >= 1L << bits;
        Facts common = new Facts(first, zerosOf(block.address()), isLarge ? bits : 0);
        for (Use use : sorted) {
            facts[use.number] = common;
            arrays[use.array] = block;
            scalars[use.scalar] = isLarge ? 0 : start;
            scalars[use.scalar + 1] = isLarge ? block.bytes() : end - start;
            scalars[use.scalar + 2] = block.address() + scalars[use.scalar];
        }
    }
}
