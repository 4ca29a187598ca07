package dev.cortado.bench.workloads;

import dev.cortado.GpuArray;
import java.lang.reflect.Array;

/** An array that is on the heap or resident on the device, so that one kernel can be timed either way. */
public final class Operand<T> {
    private final T heap;
    private Place<T> place;

    private interface Place<T> {
        T array();
    }

    private record OnHeap<T>(T array) implements Place<T> {}

    private record OnDevice<T>(GpuArray<T> resident) implements Place<T> {
        @Override
        public T array() {
            return resident.array();
        }
    }

    Operand(T heap) {
        this.heap = heap;
        place = new OnHeap<>(heap);
    }

    /** The array, as the work sees it. */
    T array() {
        return place.array();
    }

    public T heap() {
        return heap;
    }

    /** Until {@link #moveToHeap}, the work sees a resident copy. */
    public void moveToDevice() {
        moveTo(GpuArray.wrap(heap));
    }

    /** Until {@link #moveToHeap}, the work sees resident zeros, which the returned array can read back. */
    @SuppressWarnings("unchecked")
    public GpuArray<T> zeroOnDevice() {
        return moveTo(GpuArray.allocate((Class<T>) heap.getClass(), Array.getLength(heap)));
    }

    /** Drops any resident copy. */
    public void moveToHeap() {
        if (place instanceof OnDevice<T> onDevice) {
            onDevice.resident().close();
        }
        place = new OnHeap<>(heap);
    }

    private GpuArray<T> moveTo(GpuArray<T> resident) {
        moveToHeap();
        place = new OnDevice<>(resident);
        return resident;
    }
}
