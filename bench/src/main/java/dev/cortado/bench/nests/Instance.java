package dev.cortado.bench.nests;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuRunnable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A nest with its arrays. Its output is new, so that nothing which another nest left there can pass for a result. */
public final class Instance implements AutoCloseable {
    private final Nest nest;
    private final List<GpuArray<?>> owned = new ArrayList<>();
    private final GpuArray<?> output;
    private final GpuRunnable work;

    /** Without inputs the operands have their lengths and no contents, which is enough to compile and explain it. */
    public Instance(Nest nest, NestClasses classes, @Nullable Inputs inputs) {
        this.nest = nest;
        List<GpuArray<?>> arrays = new ArrayList<>();
        for (Tensor operand : nest.operands()) {
            arrays.add(inputs == null ? allocate(nest.type(), operand) : inputs.array(nest.type(), arrays.size()));
        }
        output = allocate(nest.outputType(), nest.output());
        arrays.add(output);
        if (nest.keepsBest()) {
            arrays.add(allocate(nest.type(), nest.output()));
        }
        work = classes.work(nest, arrays);
    }

    public GpuRunnable work() {
        return work;
    }

    /** The outputs that {@link Reference} checks. */
    public List<Double> samples(GpuExecutor gpu) {
        GpuArray<?> from = output;
        int[] positions = Reference.positions(nest);
        return Arrays.stream(gpu.submit(() -> gather(from.array(), positions)).get()).boxed().toList();
    }

    @Override
    public void close() {
        owned.forEach(GpuArray::close);
    }

    private GpuArray<?> allocate(Element type, Tensor tensor) {
        GpuArray<?> array = GpuArray.allocate(type.arrayType, nest.length(tensor));
        owned.add(array);
        return array;
    }

    private static double[] gather(Object array, int[] positions) {
        double[] values = new double[positions.length];
        for (int i = 0; i < values.length; i++) {
            int at = positions[i];
            values[i] = array instanceof float[] f ? f[at] : array instanceof double[] d ? d[at] : ((int[]) array)[at];
        }
        return values;
    }
}
