package dev.cortado.internal.compile;

import java.lang.ref.Reference;
import java.util.IdentityHashMap;

/**
 * What a call will cost, estimated from its scalars and the lengths of its arrays.
 *
 * @param operations of the method as written, an addition counting for one
 * @param commands launches, library calls and single stores
 * @param reads how often host code waits for the device
 * @param hostOperations of the plan's host code, which is interpreted
 * @param kernelSeconds what the cost model expects its kernels to take on an H100, beyond being launched
 * @param resultBytes of the new arrays that it returns
 * @param packedFields of existing objects, which the host reads into columns or stores from them
 * @param objectBytes of the columns from which the host builds new objects
 */
public record Forecast(
        double operations,
        double commands,
        double reads,
        double hostOperations,
        double kernelSeconds,
        double resultBytes,
        double packedFields,
        double objectBytes) {
    /**
     * Takes a call from a {@link DiscreetSite}.
     *
     * @throws Refusal if the plan's guards would refuse these arguments
     */
    public static Forecast of(Call call) {
        Wire.Writer arguments = new Wire.Writer();
        for (long bits : call.scalars()) {
            arguments.wide(bits);
        }
        IdentityHashMap<Object, Integer> identities = new IdentityHashMap<>();
        for (Object array : call.arrays()) {
            if (array == null) {
                arguments.number(-1).number(0);
            } else {
                Object source = PackedArray.sourceOf(array);
                identities.putIfAbsent(source, identities.size());
                arguments.number(PackedArray.lengthOf(array));
                arguments.number(identities.getOrDefault(source, 0));
            }
        }
        Program program = call.program();
        try {
            Wire.Reader in = new Wire.Reader(NativeCompiler.forecast(program.handle(), arguments.finish()));
            double operations = figure(in);
            double commands = figure(in);
            double reads = figure(in);
            double hostOperations = figure(in);
            double kernelSeconds = figure(in);
            double resultBytes = figure(in);
            int refusal = in.number();
            if (refusal >= 0) {
                throw program.refusal(refusal);
            }
            boolean buildsObjects = program.resultNeedsHeap() && Packing.buildsObjects(program.result());
            return new Forecast(operations, commands, reads, hostOperations, kernelSeconds, resultBytes,
                    Packing.fields(call), buildsObjects ? resultBytes : 0);
        } finally {
            Reference.reachabilityFence(program);
        }
    }

    private static double figure(Wire.Reader in) {
        return Float.intBitsToFloat(in.number());
    }
}
