package dev.cortado.internal.compile;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects the values of a program's parameters. */
final class Arguments {
    private long[] scalars;
    private int @Nullable [] scalarSources;
    private int scalarCount;
    private @Nullable Object[] arrays;
    private int arrayCount;
    private @Nullable Regions regions;

    /** With the right counts, nothing is copied. */
    Arguments(int expectedScalars, int expectedArrays) {
        scalars = new long[expectedScalars];
        arrays = new Object[expectedArrays];
    }

    void addScalar(long bits) {
        if (scalarCount == scalars.length) {
            scalars = Arrays.copyOf(scalars, 2 * scalarCount + 1);
        }
        scalars[scalarCount++] = bits;
    }

    /** Adds a scalar that is to be copied from the result of the stage before. */
    void addResultScalar(int index) {
        addScalar(0);
        int[] sources = sourcesOfLength(scalars.length);
        sources[scalarCount - 1] = index;
    }

    private int[] sourcesOfLength(int length) {
        int[] known = scalarSources == null ? new int[0] : scalarSources;
        int[] sources = Arrays.copyOf(known, length);
        Arrays.fill(sources, Math.min(known.length, length), length, -1);
        scalarSources = sources;
        return sources;
    }

    void addArray(@Nullable Object array) {
        if (arrayCount == arrays.length) {
            arrays = Arrays.copyOf(arrays, 2 * arrayCount + 1);
        }
        arrays[arrayCount++] = array;
    }

    /** Adds the parameters of off-heap memory, whose values wait for {@link #placeRegions}. */
    void addRegion(OffHeap span) {
        regions = regions == null ? new Regions() : regions;
        regions.add(span, arrayCount, scalarCount);
        addArray(null);
        for (int at = 0; at < Regions.SCALARS; at++) {
            addScalar(0);
        }
    }

    /** Comes after the last parameter. Returns what a program may assume of each region. */
    List<Regions.Facts> placeRegions() {
        return regions == null ? List.of() : regions.place(arrays, scalars);
    }

    int scalarCount() {
        return scalarCount;
    }

    long[] scalars() {
        return scalars.length == scalarCount ? scalars : Arrays.copyOf(scalars, scalarCount);
    }

    int @Nullable [] scalarSources() {
        return scalarSources == null ? null : sourcesOfLength(scalarCount);
    }

    @Nullable Object[] arrays() {
        return arrays.length == arrayCount ? arrays : Arrays.copyOf(arrays, arrayCount);
    }
}
