package dev.cortado.agent.programs;

import static dev.cortado.agent.programs.Scenarios.ramp;
import static dev.cortado.agent.programs.Scenarios.show;

import dev.cortado.GpuExclude;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;

/** Methods that use buffers. Off-heap memory has no copy to rerun a call from, so only those that read it move. */
final class Buffers {
    private static final int COUNT = 80;

    private Buffers() {}

    static void readsDirect(IntBuffer from, int[] to) {
        for (int i = 0; i < to.length; i++) {
            to[i] += from.get(i);
        }
    }

    static void writesDirect(IntBuffer values) {
        for (int i = 0; i < values.limit(); i++) {
            values.put(i, values.get(i) * 3);
        }
    }

    static void writesHeap(ByteBuffer values, int[] divisors) {
        for (int i = 0; i < divisors.length; i++) {
            values.putInt(4 * i, values.getInt(4 * i) + 1000 / divisors[i]);
        }
    }

    @GpuExclude
    static void run() {
        IntBuffer direct = ByteBuffer.allocateDirect(4 * COUNT).order(ByteOrder.nativeOrder()).asIntBuffer();
        int[] sums = ramp(COUNT);
        writesDirect(direct.put(0, sums));
        readsDirect(direct, sums);
        show("buffers", sums, direct.hashCode());

        ByteBuffer heap = ByteBuffer.allocate(4 * COUNT);
        sums[0] = 1;
        writesHeap(heap, sums);
        sums[COUNT / 2] = 0;
        try {
            writesHeap(heap, sums);
        } catch (ArithmeticException e) {
            show("buffers", e.getMessage(), heap.array());
        }
    }
}
