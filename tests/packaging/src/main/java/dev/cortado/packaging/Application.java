package dev.cortado.packaging;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuGraph;
import dev.cortado.GpuStream;
import dev.cortado.ops.Blas;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** What a {@link Container} deploys. As applications do, it keeps what it made in static fields, even once closed. */
public final class Application implements Runnable, AutoCloseable {
    private static final List<Object> KEPT = new ArrayList<>();

    private final GpuExecutor gpu = keep(GpuExecutor.open());

    @Override
    public void close() {
        gpu.close();
    }

    private static <T> T keep(T object) {
        KEPT.add(object);
        return object;
    }

    private static int[] triple(int[] values) {
        for (int i = 0; i < values.length; i++) {
            values[i] *= 3;
        }
        return values;
    }

    @Override
    public void run() {
        int[] values = IntStream.range(0, 1000).toArray();
        int[] tripled = triple(values.clone());
        GpuStream stream = keep(gpu.newStream());
        GpuArray<int[]> resident = keep(GpuArray.wrap(values));
        GpuGraph graph = keep(stream.capture(() -> triple(resident.array())));
        graph.replay().get();
        require("a graph", Arrays.equals(tripled, resident.toHost().get()));

        GpuFuture<int[]> future = keep(gpu.submit(() -> triple(values)));
        require("a callback", future.thenApplyAsync(result -> Arrays.equals(tripled, result)).get());

        // Given the cores, this starts the threads that copy.
        int[] large = IntStream.range(0, 1 << 21).toArray();
        try (GpuArray<int[]> copy = GpuArray.wrap(large)) {
            gpu.launch(() -> Container.fill(copy.array(), 1, 0)).get();
            require("a large copy", Arrays.equals(large, copy.toHost().get()));
        }

        try {
            float[] product = new float[1];
            gpu.launch(() -> Blas.sgemm(1, 1, 1, 1, new float[] {2}, new float[] {3}, 0, product)).get();
            require("a library call", product[0] == 6);
        } catch (GpuException e) {
            require("a library call (" + e + ")", e.getKind() == GpuException.Kind.LIBRARY_MISSING);
        }

        gpu.submitWithArgs(methodOfTheContainer(), values, values.length, 7).get();
        require("a method of a parent loader", values[999] == 7);
        require("the device", gpu.stats().kernelLaunches() > 0);
    }

    private static Method methodOfTheContainer() {
        try {
            return Container.class.getMethod("fill", int[].class, int.class, int.class);
        } catch (NoSuchMethodException e) {
            throw new AssertionError(e);
        }
    }

    private static void require(String what, boolean worked) {
        if (!worked) {
            throw new AssertionError(what + " did not work");
        }
    }
}
