package dev.cortado.agent.internal;

import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Forecast;
import dev.cortado.internal.compile.PackedArray;
import java.util.IdentityHashMap;

/**
 * What one call asks of the machine.
 *
 * @param readBytes of the arrays that it only reads
 * @param writtenBytes of those that it may write
 */
record Demand(Forecast work, double readBytes, double writtenBytes) {
    static Demand of(Call call) {
        IdentityHashMap<Object, Object> written = StagedArray.written(call);
        IdentityHashMap<Object, Object> seen = new IdentityHashMap<>();
        double[] bytes = new double[2];
        for (Object array : call.arrays()) {
            if (array != null && seen.put(PackedArray.sourceOf(array), array) == null) {
                bytes[written.containsKey(PackedArray.sourceOf(array)) ? 1 : 0] += bytes(array);
            }
        }
        return new Demand(Forecast.of(call), bytes[0], bytes[1]);
    }

    /** Returns the size of a primitive array or a span, or of the flat form of a packed array. */
    static double bytes(Object array) {
        return (double) PackedArray.bytesOf(array);
    }
}
