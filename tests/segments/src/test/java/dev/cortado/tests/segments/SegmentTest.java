package dev.cortado.tests.segments;

import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.GpuResidency;
import dev.cortado.GpuRunnable;
import dev.cortado.Grid;
import dev.cortado.testing.DeviceTest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The accessors of {@code MemorySegment}, on native memory and on the heap. */
class SegmentTest extends DeviceTest {
    private static final ValueLayout.OfInt BIG_INT = JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN);
    private static final StructLayout POINT = MemoryLayout.structLayout(
            JAVA_INT.withName("count"), MemoryLayout.paddingLayout(4), JAVA_DOUBLE.withName("weight"));
    private static final VarHandle COUNT = POINT.varHandle(PathElement.groupElement("count"));
    private static final VarHandle WEIGHT = POINT.varHandle(PathElement.groupElement("weight"));

    private final Arena arena = Arena.ofAuto();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyLayoutIsReadAndWritten(boolean isNative) {
        MemorySegment from = filled(isNative, 8 * N);
        MemorySegment to = filled(isNative, 32 * N);
        sameEffect(() -> {
            for (long i = 0; i < N; i++) {
                to.set(JAVA_BYTE, 32 * i, from.getAtIndex(JAVA_BYTE, i));
                to.set(JAVA_BOOLEAN, 32 * i + 1, from.getAtIndex(JAVA_SHORT, i) > 0);
                to.set(JAVA_CHAR, 32 * i + 2, (char) (from.getAtIndex(JAVA_CHAR, i) / 3));
                to.set(BIG_INT, 32 * i + 4, from.getAtIndex(JAVA_INT, i) + from.get(JAVA_INT_UNALIGNED, 3 * i));
                to.set(JAVA_LONG, 32 * i + 8, from.getAtIndex(JAVA_LONG, i) + from.getAtIndex(BIG_INT, i));
                to.set(JAVA_DOUBLE, 32 * i + 16, i / 7.0);
                to.set(JAVA_FLOAT_UNALIGNED, 32 * i + 25, i / 7f);
            }
        });
    }

    @Test
    void theJdksConversionsOfHalvesAreSingleInstructions() {
        float[] wide = new float[1 << 16];
        short[] narrow = new short[wide.length];
        GpuRunnable work = () -> {
            for (int bits = 0; bits < wide.length; bits++) {
                wide[bits] = Float.float16ToFloat((short) bits);
                // Half of these lie midway between two halves.
                float between = (wide[bits] + Float.float16ToFloat((short) (bits + bits / 2 % 2))) / 2;
                narrow[bits] = Float.isNaN(between) ? 0 : Float.floatToFloat16(between);
            }
        };
        sameEffect(work);
        String code = gpu.explain(work).ptx();
        assertTrue(code.contains("cvt.f32.f16") && code.contains("cvt.rn.f16.f32"), code);
    }

    @Test
    void aMismatchIsFoundAtAnyPlaceAndSize() {
        for (int size : new int[] {0, 5, 47, 100_003, 1 << 20}) {
            MemorySegment first = Arena.ofAuto().allocate(size);
            MemorySegment second = Arena.ofAuto().allocate(size + 3).asSlice(1, size + 2);
            sameEvenIfIdle(() -> first.mismatch(second));
            MemorySegment alike = second.asSlice(0, size);
            for (int at : new int[] {size, size - 1, size / 2}) {
                second.set(JAVA_BYTE, Math.max(at, 0), (byte) 1);
                sameEvenIfIdle(() -> first.mismatch(alike));
            }
        }
    }

    @Test
    void segmentsOfEveryKindOfArray() {
        float[] floats = in.floats(N);
        long[] longs = in.longs(N);
        MemorySegment chars = MemorySegment.ofArray(new char[N]);
        sameEffect(() -> {
            MemorySegment x = MemorySegment.ofArray(floats);
            MemorySegment y = MemorySegment.ofArray(longs);
            for (int i = 0; i < N; i++) {
                x.setAtIndex(JAVA_FLOAT, i, floats[i] + y.get(JAVA_SHORT, 2L * i));
                chars.setAtIndex(JAVA_SHORT, i, (short) (chars.getAtIndex(JAVA_SHORT, i) - i));
            }
        });
        same(() -> {
            double[] made = new double[N];
            MemorySegment segment = MemorySegment.ofArray(made);
            for (int i = 0; i < N; i++) segment.setAtIndex(JAVA_DOUBLE, i, i * 0.5);
            segment.set(JAVA_SHORT_UNALIGNED, 7, (short) 0x1234);
            return made;
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void exceptionsAreTheJvms(boolean isNative) {
        MemorySegment segment = filled(isNative, 8 * N);
        MemorySegment readOnly = segment.asReadOnly();
        sameFault(IndexOutOfBoundsException.class, () -> sum(segment, 0, 4, 3 * N));
        sameFault(IndexOutOfBoundsException.class, () -> sum(segment, 400, -4, N));
        sameFault(IndexOutOfBoundsException.class, () -> sum(segment.asSlice(16, 400), 0, 4, N));
        sameFault(IndexOutOfBoundsException.class, () -> sum(segment.asSlice(9 * N), 0, 4, N));
        sameFault(IllegalArgumentException.class, () -> sum(segment, 0, 6, N));
        sameFault(IllegalArgumentException.class, () -> sum(segment.asSlice(2), 0, 4, N));
        sameFault(IllegalArgumentException.class, () -> number(readOnly));
        sameFault(IllegalArgumentException.class, () -> number(segment.asReadOnly()));
    }

    @Test
    void aClosedArenaAndTheWrongThread() {
        MemorySegment closed;
        try (Arena brief = Arena.ofConfined()) {
            closed = brief.allocate(4 * N, 4);
            assertEquals(0, gpu.submit(() -> sum(closed, 0, 4, N)).get());
            Throwable cause = CompletableFuture.supplyAsync(() -> failureOfSum(closed)).join();
            assertEquals(WrongThreadException.class, cause.getClass());
        }
        Throwable wanted = assertThrows(IllegalStateException.class, () -> sum(closed, 0, 4, N));
        assertEquals(wanted.toString(), failureOfSum(closed).toString());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void bulkOperations(boolean isNative) {
        MemorySegment from = filled(isNative, 8 * N);
        MemorySegment to = filled(isNative, 8 * N);
        int[] ints = in.ints(N);
        sameEffect(() -> to.asSlice(3, N).fill((byte) 7));
        sameEffect(() -> to.asSlice(8).copyFrom(from.asSlice(1, 4 * N)));
        sameEffect(() -> MemorySegment.copy(to, 0, to, 5, 4 * N));
        sameEffect(() -> MemorySegment.copy(ints, 1, to, BIG_INT, 8, N - 1));
        sameEffect(() -> MemorySegment.copy(from, JAVA_INT, 4, ints, 0, N));
        sameEffect(() -> MemorySegment.copy(from, BIG_INT, 0, to, JAVA_INT, 4, N));
        same(() -> from.toArray(JAVA_SHORT));
        sameFault(IndexOutOfBoundsException.class, () -> to.asSlice(8).copyFrom(from).byteSize());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void segmentsAndBuffersViewEachOther(boolean isDirect) {
        ByteBuffer buffer = isDirect ? ByteBuffer.allocateDirect(4 * N) : ByteBuffer.allocate(4 * N);
        MemorySegment segment = MemorySegment.ofBuffer(buffer);
        ByteBuffer back = segment.asByteBuffer();
        sameEffect(() -> {
            MemorySegment inner = MemorySegment.ofBuffer(buffer);
            IntBuffer ints = segment.asByteBuffer().asIntBuffer();
            for (int i = 0; i < N; i++) inner.setAtIndex(JAVA_INT_UNALIGNED, i, i);
            for (int i = 0; i < N; i++) ints.put(i, back.getInt(4 * i) + 1);
        });
    }

    @Test
    void layoutsInFields() {
        MemorySegment segment = filled(true, 8 * N);
        for (ValueLayout.OfInt layout : List.of(JAVA_INT, BIG_INT, JAVA_INT_UNALIGNED)) {
            same(() -> LongStream.range(0, N).map(i -> segment.getAtIndex(layout, i)).sum());
        }
    }

    @Test
    void quantisedWeightsInLayers() {
        int rows = 24;
        int blocks = 3;
        long size = rows * blocks * 34L;
        MemorySegment file = filled(true, 6 * size + 2);
        for (long at = 2; at < file.byteSize(); at += 34) file.set(JAVA_SHORT, at, Float.floatToFloat16(at * 1e-6f));
        MemorySegment[] layers = new MemorySegment[6];
        Arrays.setAll(layers, layer -> file.asSlice(2 + layer * size, size));
        float[] x = in.floats(32 * blocks);
        float[] y = new float[rows];
        sameEffect(() -> {
            for (MemorySegment weights : layers) multiply(weights, 0, x, y);
        });
        long[] starts = LongStream.range(0, 6).map(layer -> 2 + layer * size).toArray();
        sameEffect(() -> {
            for (long start : starts) multiply(file, start, x, y);
        });
    }

    @Test
    void handlesOfLayouts() {
        MemorySegment points = filled(true, 16 * N);
        sameEffect(() -> {
            for (int i = 0; i < N; i++) WEIGHT.set(points, i * POINT.byteSize(), (int) COUNT.get(points, 16 * i) * 0.5);
        });
        sameFault(IndexOutOfBoundsException.class,
                () -> LongStream.range(0, N).map(i -> (int) COUNT.get(points, 24 * i)).sum());
    }

    @Test
    void eightyLayersThatAreKept() {
        record Layer(MemorySegment weights, MemorySegment cache) {}
        Layer[] layers = new Layer[80];
        Arrays.setAll(layers, at -> new Layer(filled(true, 256), arena.allocate(256, 4)));
        int[] x = in.ints(64);
        GpuRunnable forward = () -> {
            for (Layer layer : layers) {
                for (int i = 0; i < x.length; i++) {
                    layer.cache.setAtIndex(JAVA_INT, i, x[i] * layer.weights.getAtIndex(JAVA_INT, i));
                }
                for (int i = 0; i < x.length; i++) x[i] += layer.cache.getAtIndex(JAVA_INT, 63 - i);
            }
        };
        int[] first = x.clone();
        sameEffect(forward);
        int[] expected = x.clone();
        System.arraycopy(first, 0, x, 0, x.length);
        try (GpuResidency _ = gpu.keep(layers, x)) {
            gpu.launch(() -> Arrays.setAll(x, i -> x[i])).get();
            long moved = gpu.stats().bytesToDevice();
            gpu.launch(forward).get();
            assertEquals(moved, gpu.stats().bytesToDevice());
        }
        assertArrayEquals(expected, x);
    }

    @Test
    void aGrid() {
        MemorySegment from = filled(true, 4 * N);
        MemorySegment to = filled(true, 4 * N);
        sameEffect(() -> Grid.of(N).run(thread -> {
            if (thread.globalIdx < N) {
                to.setAtIndex(JAVA_INT, thread.globalIdx, from.get(BIG_INT, 4L * thread.globalIdx));
            }
        }));
    }

    @Test
    void aSegmentThatTheWorkMakesIsNotReturned() {
        MemorySegment segment = filled(false, 4 * N);
        refused(GpuException.Reason.UNSUPPORTED, () -> segment.asSlice(4).fill((byte) 1));
    }

    /** Adds to {@code y} the product of {@code x} and rows of blocks, each a half's scale and 32 bytes. */
    static void multiply(MemorySegment weights, long base, float[] x, float[] y) {
        int blocks = x.length / 32;
        for (int row = 0; row < y.length; row++) {
            float sum = 0;
            for (int block = 0; block < blocks; block++) {
                long at = base + 34L * (row * blocks + block);
                float scale = Float.float16ToFloat(weights.get(JAVA_SHORT_UNALIGNED, at));
                for (int j = 0; j < 32; j++) sum += scale * weights.get(JAVA_BYTE, at + 2 + j) * x[32 * block + j];
            }
            y[row] += sum;
        }
        for (int j = 0; j < x.length; j++) x[j] += y[j % y.length];
    }

    private Throwable failureOfSum(MemorySegment segment) {
        return assertThrows(GpuException.class, () -> gpu.submit(() -> sum(segment, 0, 4, N)).get()).getCause();
    }

    private static long sum(MemorySegment segment, long from, long stride, int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += segment.get(JAVA_INT, from + i * stride);
        return sum;
    }

    private static int number(MemorySegment segment) {
        for (int i = 0; i < N; i++) segment.setAtIndex(JAVA_INT, i, i);
        return N;
    }

    private MemorySegment filled(boolean isNative, long bytes) {
        MemorySegment heap = MemorySegment.ofArray(in.longs((int) (bytes + 7) / 8)).asSlice(0, bytes);
        return isNative ? arena.allocate(bytes, 8).copyFrom(heap) : heap;
    }
}
