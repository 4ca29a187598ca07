package dev.cortado.bench.nests;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A loop nest that combines its operands at each point, and reduces the terms into its output.
 *
 * @param extents of the loops, from the outermost in
 * @param adds whether the operands are added, or else multiplied
 * @param inMemory whether terms accumulate in the output after a loop that clears it, or else in a local variable
 */
public record Nest(
        int number,
        Element type,
        List<Integer> extents,
        List<Tensor> operands,
        boolean adds,
        Reduction reduction,
        Tensor output,
        boolean inMemory,
        @Nullable Triangle triangle) {
    static final int LEAST_EXTENT = 3;
    private static final int SMALL_POINTS = 1500;

    /** The same loops at a size for the simulator. */
    public Nest small() {
        return shrunk(indices(), SMALL_POINTS);
    }

    /** Halves the longest of those loops until together they have at most that many points. */
    Nest shrunk(List<Integer> indices, double points) {
        Nest nest = this;
        while (nest.volume(indices) > points) {
            List<Integer> next = new ArrayList<>(nest.extents);
            int longest = indices.stream().max(Comparator.comparing(next::get)).orElseThrow();
            next.set(longest, Math.max(LEAST_EXTENT, next.get(longest) / 2));
            if (triangle != null && (longest == triangle.outer() || longest == triangle.inner())) {
                next.set(triangle.outer() + triangle.inner() - longest, next.get(longest));
            }
            nest = nest.withExtents(next);
        }
        return nest;
    }

    Nest withExtents(List<Integer> others) {
        return new Nest(number, type, List.copyOf(others), operands, adds, reduction, output, inMemory, triangle);
    }

    List<Integer> indices() {
        return IntStream.range(0, extents.size()).boxed().toList();
    }

    List<Integer> reduced() {
        return indices().stream().filter(index -> !output.layout().contains(index)).toList();
    }

    /** The product of those extents. It is a double because a draw's may overflow a long. */
    double volume(List<Integer> indices) {
        double volume = 1;
        for (int index : indices) {
            volume *= extents.get(index);
        }
        return volume;
    }

    /** The part of that volume which the loops visit. */
    double visited(List<Integer> indices) {
        if (triangle == null || !triangle.isWithin(indices)) {
            return volume(indices);
        }
        double side = extents.get(triangle.outer());
        return volume(indices) * (side + 1) / (2 * side);
    }

    int length(Tensor tensor) {
        return (int) volume(tensor.layout());
    }

    Element outputType() {
        return reduction == Reduction.ARGMAX ? Element.INT : type;
    }

    /** An argmax in memory keeps its largest terms in a second array. */
    boolean keepsBest() {
        return reduction == Reduction.ARGMAX && inMemory;
    }

    /** For example {@code float sum ik*kj->ji in memory, i<500 j<=i k<4096}, with the loops from the outermost in. */
    @Override
    public String toString() {
        String kind = reduction == Reduction.NONE ? "map" : reduction.name().toLowerCase(Locale.ROOT);
        String terms = operands.stream().map(Tensor::notation).collect(Collectors.joining(adds ? "+" : "*"));
        String loops = indices().stream().map(this::bound).collect(Collectors.joining(" "));
        String result = output.notation().isEmpty() ? "()" : output.notation();
        return type + " " + kind + " " + terms + "->" + result + (inMemory ? " in memory, " : ", ") + loops;
    }

    private String bound(int index) {
        return Tensor.letter(index) + (triangle != null && triangle.inner() == index
                ? (triangle.isLower() ? "<=" : ">=") + Tensor.letter(triangle.outer())
                : "<" + extents.get(index));
    }
}
