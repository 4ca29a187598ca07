package dev.cortado.bench.nests;

import java.util.List;

/**
 * A loop that is bounded by an index further out. The two have one extent.
 *
 * @param isLower whether the inner index ends at the outer one, or else starts at it
 */
record Triangle(int outer, int inner, boolean isLower) {
    boolean isWithin(List<Integer> indices) {
        return indices.contains(outer) && indices.contains(inner);
    }

    boolean contains(int[] point) {
        return isLower ? point[inner] <= point[outer] : point[inner] >= point[outer];
    }
}
