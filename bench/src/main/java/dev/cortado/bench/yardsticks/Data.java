package dev.cortado.bench.yardsticks;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The arrays of one row. poly_peers.py makes the same numbers. */
public final class Data implements AutoCloseable {
    /** Where the arrays are. */
    public enum Home {
        HEAP,
        DEVICE,
        /** They have their lengths and no contents, which is enough to compile and explain the work. */
        NOWHERE
    }

    /** An array that the same lambda can use on the JVM or on the device. */
    abstract static class Ref<T> {
        abstract T a();
    }

    private static final class Heap<T> extends Ref<T> {
        private final T array;

        Heap(T array) {
            this.array = array;
        }

        @Override
        T a() {
            return array;
        }
    }

    private static final class Device<T> extends Ref<T> {
        private final GpuArray<T> array;

        Device(GpuArray<T> array) {
            this.array = array;
        }

        @Override
        T a() {
            return array.array();
        }
    }

    /** The initial values stay on the device too, since copying them there is far quicker than another upload. */
    private static final class Resident<T> {
        private final GpuArray<T> initial;
        private final GpuArray<T> working;
        private @Nullable T awaitingUpload;

        Resident(Class<T> type, int length, @Nullable T contents) {
            initial = GpuArray.allocate(type, length);
            working = GpuArray.allocate(type, length);
            awaitingUpload = contents;
        }

        void restore(GpuExecutor gpu) {
            if (awaitingUpload != null) {
                copy(gpu, new Heap<>(awaitingUpload), initial);
                awaitingUpload = null;
            }
            copy(gpu, new Device<>(initial), working);
        }

        private static <T> void copy(GpuExecutor gpu, Ref<T> from, GpuArray<T> to) {
            int length = to.length();
            gpu.launch(() -> System.arraycopy(from.a(), 0, to.array(), 0, length)).get();
        }
    }

    private final Home home;
    private final List<Object> onHeap = new ArrayList<>();
    private final List<Resident<?>> residents = new ArrayList<>();
    private int result;

    public Data(Home home) {
        this.home = home;
    }

    /** Gives every array on the device its initial values, and waits until it has them. */
    public void restore(GpuExecutor gpu) {
        residents.forEach(resident -> resident.restore(gpu));
    }

    public int count() {
        return home == Home.HEAP ? onHeap.size() : residents.size();
    }

    /** The present contents of the array that was made at that position. */
    public Object now(int position) {
        return home == Home.HEAP ? onHeap.get(position) : residents.get(position).working.toHost().get();
    }

    /** The present contents of the array that the peers compute too. */
    public Object result() {
        return now(result);
    }

    @Override
    public void close() {
        for (Resident<?> resident : residents) {
            resident.initial.close();
            resident.working.close();
        }
    }

    static int hash(int i, int seed) {
        int h = i + seed * 0x9E3779B9;
        h = (h ^ (h >>> 16)) * 0x85EBCA6B;
        h = (h ^ (h >>> 13)) * 0xC2B2AE35;
        return (h ^ (h >>> 16)) >>> 9;
    }

    /** In (0, 1), and exact as a float. */
    static double unit(int i, int seed) {
        return (hash(i, seed) + 0.5) / (1 << 23);
    }

    /** Marks the array made last as the result, which is otherwise the first. */
    <T> Ref<T> out(Ref<T> ref) {
        result = count() - 1;
        return ref;
    }

    Ref<int[]> add(int[] array) {
        return place(int[].class, array.length, array);
    }

    Ref<double[]> d(int n) {
        return place(double[].class, n, null);
    }

    Ref<double[]> d(int n, int seed) {
        return d(n, i -> unit(i, seed));
    }

    Ref<double[]> d(int n, IntToDoubleFunction element) {
        return generate(double[].class, n, array -> i -> array[i] = element.applyAsDouble(i));
    }

    Ref<float[]> f(int n) {
        return place(float[].class, n, null);
    }

    Ref<float[]> f(int n, int seed) {
        return f(n, i -> unit(i, seed));
    }

    Ref<float[]> f(int n, IntToDoubleFunction element) {
        return generate(float[].class, n, array -> i -> array[i] = (float) element.applyAsDouble(i));
    }

    Ref<int[]> i(int n) {
        return place(int[].class, n, null);
    }

    Ref<int[]> i(int n, IntUnaryOperator element) {
        return generate(int[].class, n, array -> i -> array[i] = element.applyAsInt(i));
    }

    Ref<byte[]> b(int n) {
        return place(byte[].class, n, null);
    }

    Ref<byte[]> b(int n, IntUnaryOperator element) {
        return generate(byte[].class, n, array -> i -> array[i] = (byte) element.applyAsInt(i));
    }

    /** Symmetric and diagonally dominant, so no factorisation needs to pivot. */
    Ref<double[]> spd(int n) {
        return d(n * n, k -> unit(Math.min(k / n, k % n) * n + Math.max(k / n, k % n), 1) + (k / n == k % n ? n : 0));
    }

    private interface Filler<T> {
        IntConsumer of(T array);
    }

    private <T> Ref<T> generate(Class<T> type, int length, Filler<T> filler) {
        if (home == Home.NOWHERE) {
            return place(type, length, null);
        }
        T array = zeros(type, length);
        IntStream.range(0, length).parallel().forEach(filler.of(array));
        return place(type, length, array);
    }

    /** Without contents, the array holds zeros. */
    private <T> Ref<T> place(Class<T> type, int length, @Nullable T contents) {
        if (home == Home.HEAP) {
            T array = contents == null ? zeros(type, length) : contents;
            onHeap.add(array);
            return new Heap<>(array);
        }
        Resident<T> resident = new Resident<>(type, length, contents);
        residents.add(resident);
        return new Device<>(resident.working);
    }

    private static <T> T zeros(Class<T> type, int length) {
        return type.cast(Array.newInstance(type.getComponentType(), length));
    }
}
