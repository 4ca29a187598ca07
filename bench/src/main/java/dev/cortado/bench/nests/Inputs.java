package dev.cortado.bench.nests;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The resident arrays that all nests read: one for each type and each place among the operands. An element is a hash
 * of its position, so the device fills them and the JVM needs no copy.
 */
public final class Inputs implements AutoCloseable {
    private record Key(Element type, int place) {}

    private final Map<Key, Integer> lengths = new HashMap<>();
    private final Map<Key, GpuArray<?>> arrays = new HashMap<>();
    private final GpuExecutor gpu;

    /** Each array is made at its first use, long enough for all of these nests. */
    public Inputs(GpuExecutor gpu, List<Nest> nests) {
        this.gpu = gpu;
        for (Nest nest : nests) {
            for (int place = 0; place < nest.operands().size(); place++) {
                lengths.merge(new Key(nest.type(), place), nest.length(nest.operands().get(place)), Math::max);
            }
        }
    }

    /** Of either sign, so that a lost term shows in a long sum. Ints have few values, so that an argmax meets ties. */
    static double value(Element type, int place, int position) {
        return type == Element.INT ? integer(place, position) : type.round(fraction(place, position));
    }

    GpuArray<?> array(Element type, int place) {
        return arrays.computeIfAbsent(new Key(type, place), key -> fill(type, place, lengths.getOrDefault(key, 0)));
    }

    @Override
    public void close() {
        arrays.values().forEach(GpuArray::close);
    }

    private GpuArray<?> fill(Element type, int place, int length) {
        GpuArray<?> array = GpuArray.allocate(type.arrayType, length);
        gpu.launch(() -> fill(array.array(), place)).get();
        return array;
    }

    private static void fill(Object array, int place) {
        if (array instanceof float[] floats) {
            for (int i = 0; i < floats.length; i++) floats[i] = (float) fraction(place, i);
        } else if (array instanceof double[] doubles) {
            for (int i = 0; i < doubles.length; i++) doubles[i] = fraction(place, i);
        } else if (array instanceof int[] ints) {
            for (int i = 0; i < ints.length; i++) ints[i] = integer(place, i);
        }
    }

    /** The divisor is odd so that doubles use all their digits, and the order of a sum shows. */
    private static double fraction(int place, int position) {
        return hash(place, position) * (1.0 / Integer.MAX_VALUE);
    }

    private static int integer(int place, int position) {
        return hash(place, position) >> 12;
    }

    private static int hash(int place, int position) {
        int h = position + (place + 1) * 0x9E3779B9;
        h = (h ^ (h >>> 16)) * 0x85EBCA6B;
        h = (h ^ (h >>> 13)) * 0xC2B2AE35;
        return h ^ (h >>> 16);
    }
}
