package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.MappedByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A {@link GpuArray} is filled from, and read into, ranges of arrays and buffers. */
class GpuArrayRangeTest extends DeviceTest {
    private static final List<ByteOrder> ORDERS = List.of(ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN);

    private static void addOne(int[] values) {
        for (int i = 0; i < values.length; i++) values[i]++;
    }

    private static void divide(int[] values, int[] by) {
        for (int i = 0; i < values.length; i++) values[i] = 100 / by[i];
    }

    /** A download to page-locked memory takes an array of any type to the device. */
    private void makeResident(GpuArray<?> array) {
        gpu.download(array, gpu.allocatePageLocked(Long.BYTES * array.length())).get();
        assertTrue(array.isResident());
    }

    private static Buffer view(ByteBuffer bytes, Primitive type) {
        return switch (type) {
            case BOOLEAN, BYTE -> bytes.slice();
            case CHAR -> bytes.asCharBuffer();
            case SHORT -> bytes.asShortBuffer();
            case INT -> bytes.asIntBuffer();
            case LONG -> bytes.asLongBuffer();
            case FLOAT -> bytes.asFloatBuffer();
            case DOUBLE -> bytes.asDoubleBuffer();
        };
    }

    /** Returns a buffer that starts at an odd address. */
    private static ByteBuffer buffer(int bytes, boolean isDirect, ByteOrder order) {
        ByteBuffer whole = isDirect ? ByteBuffer.allocateDirect(bytes + 9) : ByteBuffer.allocate(bytes + 9);
        return whole.position(1).slice().position(2).limit(2 + bytes).order(order);
    }

    @ParameterizedTest
    @EnumSource(Primitive.class)
    void everyKindOfBufferCarriesEveryType(Primitive type) {
        Random random = new Random(type.ordinal());
        for (int form = 0; form < 32; form++) {
            ByteOrder order = ORDERS.get(form & 1);
            boolean isDirect = (form & 2) != 0;
            boolean isTyped = (form & 4) != 0;
            ByteBuffer from = buffer(7 * type.bytes(), isDirect, order);
            for (int at = from.position(); at < from.limit(); at++) {
                from.put(at, (byte) (random.nextInt(4) * 21));
            }
            Object values = type.newArray(7);
            Primitive.read(from.slice().order(order), values);
            Object expected = type.newArray(12);
            System.arraycopy(values, 0, expected, 3, 7);
            ByteBuffer source = (form & 8) == 0 ? from : from.asReadOnlyBuffer().order(order);
            try (GpuArray<?> array = GpuArray.allocate(type.arrayType(), 12)) {
                if ((form & 16) != 0) {
                    makeResident(array);
                }
                array.write(3, isTyped ? view(source, type) : source);
                assertEquals(2, source.position());
                assertTrue(Objects.deepEquals(expected, array.toHost().get()), "form " + form);

                ByteBuffer into = buffer(7 * type.bytes(), isDirect, order);
                Buffer target = isTyped ? view(into, type) : into;
                assertSame(target, array.toHost(3, target).get());
                ByteBuffer canonical = ByteBuffer.allocate(from.remaining()).order(order);
                Primitive.write(values, canonical);
                assertEquals(canonical, into, "form " + form);
                assertEquals(0, into.get(1) | into.clear().get(2 + canonical.capacity()));
            }
        }
    }

    @Test
    void buffersThatWrapArraysAndTextAreReadFromTheirPositions() {
        try (GpuArray<char[]> text = GpuArray.allocate(char[].class, 4);
                GpuArray<float[]> floats = GpuArray.wrap(new float[] {1, 2, 3, 4})) {
            text.write(0, CharBuffer.wrap("a quick fox", 2, 9).slice().position(1).limit(5));
            assertEquals("uick", new String(text.toHost().get()));
            float[] around = {9, 8, 7, 6, 5};
            floats.write(2, FloatBuffer.wrap(around).position(1).slice().position(1).limit(3));
            floats.toHost(1, FloatBuffer.wrap(around, 3, 2)).get();
            assertArrayEquals(new float[] {9, 8, 7, 2, 7}, around);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void largeRangesInEitherOrderArriveWhole(boolean isResident) {
        int[] values = new Random(1).ints(1_300_003).toArray();
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, values.length + 5)) {
            if (isResident) {
                gpu.launch(() -> addOne(array.array())).get();
            }
            for (ByteOrder order : ORDERS) {
                IntBuffer direct = buffer(4 * values.length, true, order).asIntBuffer().put(0, values);
                array.write(5, direct);
                int[] back = array.toHost(5, new int[values.length], 0, values.length).get();
                assertArrayEquals(values, back);
                direct.put(0, new int[values.length]);
                assertEquals(IntBuffer.wrap(values), array.toHost(5, direct).get());
                array.write(5, new int[values.length], 0, values.length);
            }
        }
    }

    @Test
    void onlyTheRangeMoves() {
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, 100_000)) {
            gpu.launch(() -> addOne(array.array())).get();
            GpuStats before = gpu.stats();
            array.write(500, new int[] {5, 6, 7, 8}, 1, 2);
            assertArrayEquals(new int[] {0, 1, 6, 7, 0}, array.toHost(499, new int[5], 1, 3).get());
            assertEquals(8, gpu.stats().bytesToDevice() - before.bytesToDevice());
            assertEquals(12, gpu.stats().bytesToHost() - before.bytesToHost());
        }
    }

    @Test
    void rangesTakeEffectInTheOrderOfTheCalls() {
        for (int seed = 0; seed < 8; seed++) {
            Random random = new Random(seed);
            int[] model = random.ints(3000).toArray();
            List<int[]> expected = new ArrayList<>();
            List<GpuFuture<int[]>> read = new ArrayList<>();
            try (GpuArray<int[]> array = GpuArray.wrap(model); GpuStream other = gpu.newStream()) {
                for (int step = 0; step < 40; step++) {
                    int length = random.nextInt(8) == 0 ? model.length : random.nextInt(model.length);
                    int index = random.nextInt(model.length - length + 1);
                    int[] values = random.ints(length).toArray();
                    switch (random.nextInt(5)) {
                        case 0 -> gpu.launch(() -> addOne(array.array()));
                        case 1 -> other.launch(() -> addOne(array.array()));
                        case 2 -> {
                            expected.add(Arrays.copyOfRange(model, index, index + length));
                            read.add(array.toHost(index, values, 0, length));
                            continue;
                        }
                        default -> {
                            array.write(index, IntBuffer.wrap(values));
                            System.arraycopy(values, 0, model, index, length);
                            Arrays.fill(values, -1);
                            continue;
                        }
                    }
                    addOne(model);
                }
                assertArrayEquals(model, array.toHost().get(), "seed " + seed);
                IntStream.range(0, read.size()).forEach(at -> assertArrayEquals(expected.get(at), read.get(at).get()));
            }
        }
    }

    @Test
    void onlyAWriteOfEverythingEndsAFailure() {
        int[] zeros = new int[N];
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, N)) {
            GpuFuture<Void> failing = gpu.launch(() -> divide(array.array(), zeros));
            array.write(1, zeros, 0, N - 1);
            assertThrows(GpuException.class, failing::get);
            array.write(0, zeros, 0, 1);
            GpuException reported = assertThrows(GpuException.class, () -> array.toHost(0, new int[1], 0, 1).get());
            assertInstanceOf(ArithmeticException.class, reported.getCause());
            assertThrows(GpuException.class, () -> gpu.launch(() -> addOne(array.array())).get());
            array.write(0, IntBuffer.wrap(zeros));
            assertArrayEquals(zeros, array.toHost().get());
        }
    }

    @Test
    void workOnTheJvmUsesItsOwnCopy() {
        try (GpuExecutor lenient = GpuExecutor.builder().device(TestDevice.get()).fallbackToJvm(true).open();
                GpuArray<int[]> array = GpuArray.wrap(new int[] {1, 2, 3, 4})) {
            int[] seen = lenient.submit(() -> {
                array.array()[0] = 9;
                array.write(2, IntBuffer.wrap(new int[] {7}));
                return array.toHost(0, new int[3], 0, 3).get();
            }).get();
            assertArrayEquals(new int[] {9, 2, 7}, seen);
            assertArrayEquals(new int[] {9, 2, 7, 4}, array.toHost().get());
        }
    }

    @Test
    void mistakesAreReportedAtTheCall() {
        GpuArray<int[]> array = GpuArray.allocate(int[].class, 4);
        for (int[] at : new int[][] {{-1, 0, 1}, {3, 0, 2}, {0, -1, 1}, {0, 5, 2}, {0, 0, -1}, {1, 1, 0x7fff_ffff}}) {
            assertThrows(IndexOutOfBoundsException.class, () -> array.write(at[0], new int[6], at[1], at[2]));
            assertThrows(IndexOutOfBoundsException.class, () -> array.toHost(at[0], new int[6], at[1], at[2]));
        }
        Throwable tooMany = assertThrows(IndexOutOfBoundsException.class, () -> array.write(2, IntBuffer.allocate(3)));
        assertEquals("3 elements from index 2 are not within GpuArray(int[4])", tooMany.getMessage());
        assertThrows(IllegalArgumentException.class, () -> array.write(0, FloatBuffer.allocate(1)));
        assertThrows(IllegalArgumentException.class, () -> array.toHost(0, ByteBuffer.allocate(6)));
        assertThrows(ReadOnlyBufferException.class, () -> array.toHost(0, IntBuffer.allocate(1).asReadOnlyBuffer()));
        assertEquals(0, Array.getLength(array.toHost(4, new int[0], 0, 0).get()));
        array.close();
        assertThrows(IllegalStateException.class, () -> array.write(0, new int[1], 0, 1));
        assertThrows(IllegalStateException.class, () -> array.toHost(0, ByteBuffer.allocateDirect(4)));
    }

    @ParameterizedTest
    @ValueSource(ints = {1 << 13, 1 << 22})
    void aTruncatedFileIsAnException(int bytes, @TempDir Path folder) throws IOException {
        try (FileChannel file = FileChannel.open(folder.resolve("data"),
                        StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
                GpuArray<int[]> array = GpuArray.allocate(int[].class, bytes / 4)) {
            for (ByteOrder order : ORDERS) {
                MappedByteBuffer mapped = file.map(MapMode.READ_WRITE, 0, bytes);
                array.write(0, mapped.order(order).putInt(bytes - 4, 41));
                gpu.launch(() -> addOne(array.array())).get();
                assertEquals(42, array.toHost(0, mapped).get().getInt(bytes - 4));

                file.truncate(bytes / 2);
                assertFaults(() -> array.toHost(0, mapped).get());
                assertEquals(42, array.toHost().get()[bytes / 4 - 1]);
                assertFaults(() -> array.write(0, mapped));
                assertFaults(() -> array.toHost().get());
                assertFaults(() -> GpuArray.allocate(int[].class, bytes / 4).write(0, mapped));
            }
        }
    }

    private static void assertFaults(Runnable copy) {
        GpuException failure = assertThrows(GpuException.class, copy::run);
        assertEquals(Kind.KERNEL_THREW, failure.getKind());
        assertInstanceOf(InternalError.class, failure.getCause());
    }
}
