package dev.cortado.internal.compile;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.internal.NativeLibrary;
import dev.cortado.internal.runtime.memory.Transfers;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Rows of random types and shapes, held against a flat array. {@code -Dcortado.test.seeds=N} tries more. */
class RowCopyTest {
    private static final int SEEDS = Integer.getInteger("cortado.test.seeds", 120);

    @BeforeAll
    static void loadLibrary() {
        NativeLibrary.load();
    }

    private static Object[] randomRows(Primitive type, Random random) {
        int longest = new int[] {3, 40, 700, 90_000}[random.nextInt(4)];
        boolean isRagged = random.nextBoolean();
        Object[] rows = (Object[]) Array.newInstance(type.arrayType(), 1 + random.nextInt(2 + 200_000 / longest));
        for (int at = 0; at < rows.length; at++) {
            int length = isRagged ? random.nextInt(1 + (random.nextInt(3) == 0 ? 2 : longest)) : longest;
            rows[at] = isRagged && random.nextInt(9) == 0 ? null : filled(type, length, random);
        }
        return rows;
    }

    private static Object filled(Primitive type, int length, Random random) {
        Object array = type.newArray(length);
        for (int at = 0; at < length; at++) {
            type.store(array, at, random.nextLong() & 0x3f3f_3f3f_3f3f_3f3fL & (type == Primitive.BOOLEAN ? 1 : -1));
        }
        return array;
    }

    private static Object flatten(Object[] rows, Primitive type, int length) {
        Object flat = type.newArray(length);
        int at = 0;
        for (Object row : rows) {
            if (row != null) {
                System.arraycopy(row, 0, flat, at, Array.getLength(row));
                at += Array.getLength(row);
            }
        }
        return flat;
    }

    private static ByteBuffer direct(int bytes) {
        return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
    }

    @Test
    void anyRangeIsPackedAndOnlyItsMaskedElementsAreUnpacked() {
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed * 7919L);
            Primitive type = Primitive.ofCode(seed % 8);
            Object[] source = randomRows(type, random);
            Rows rows = Rows.of(source, 2);
            Object flat = flatten(source, type, rows.length());
            int count = random.nextInt(rows.length() + 1);
            int first = random.nextInt(rows.length() - count + 1);
            long offset = (long) first * type.bytes();

            ByteBuffer staged = direct(count * type.bytes());
            rows.pack(offset, staged, random.nextBoolean());
            Object packed = type.newArray(count);
            Object expected = type.newArray(count);
            Primitive.read(staged, packed);
            System.arraycopy(flat, first, expected, 0, count);
            assertTrue(Objects.deepEquals(expected, packed), "seed " + seed);

            long hash = Transfers.hash(rows, offset, staged.capacity());
            assertEquals(hash, Transfers.hash(flat, offset, staged.capacity()), "seed " + seed);
            assertEquals(hash, Transfers.hash(OffHeap.of(staged), 0, staged.capacity()), "seed " + seed);

            Object now = filled(type, count, random);
            Primitive.write(now, staged);
            int firstBit = random.nextInt(8);
            int meanRun = new int[] {0, 2, 9, 300}[random.nextInt(4)];
            ByteBuffer mask = direct((count + firstBit + 7) / 8 + Long.BYTES);
            boolean isSet = true;
            for (int at = 0, bit = firstBit; at < count; at++, bit++) {
                isSet ^= meanRun > 0 && random.nextInt(meanRun) == 0;
                if (isSet) {
                    mask.put(bit / 8, (byte) (mask.get(bit / 8) | 1 << (bit % 8)));
                    type.store(flat, first + at, type.load(now, at));
                }
            }
            rows.unpack(offset, staged, meanRun == 0 ? null : mask, firstBit);
            assertTrue(Objects.deepEquals(flat, flatten(source, type, rows.length())), "seed " + seed);
        }
    }

    @Test
    void aHashNoticesRowsThatHaveChangedPlaces() {
        long[][] rows = {{1, 2}, {3, 4}};
        long before = Transfers.hash(Rows.of(rows, 2), 0, 32);
        long[] first = rows[0];
        rows[0] = rows[1];
        rows[1] = first;
        assertNotEquals(before, Transfers.hash(Rows.of(rows, 2), 0, 32));
    }

    @Test
    void repeatsAreFoundExactlyWhereOneOfThePlacesIsWritten() {
        for (int seed = 0; seed < SEEDS * 5; seed++) {
            Random random = new Random(seed * 7919L);
            Object[] common = {null, new int[0], new int[1], new int[1], new int[1], new int[1]};
            Map<Object, Boolean> seen = new IdentityHashMap<>();
            Repeats repeats = new Repeats();
            boolean clashes = false;
            for (int lists = 1 + random.nextInt(4); lists > 0; lists--) {
                boolean isWritten = random.nextInt(3) == 0;
                Object[] list = new Object[random.nextInt(400)];
                for (int at = 0; at < list.length; at++) {
                    list[at] = random.nextInt(list.length) < 2 ? common[random.nextInt(common.length)] : new int[1];
                    if (list[at] != null && list[at] != common[1]) {
                        Boolean elsewhere = seen.put(list[at], isWritten);
                        clashes |= elsewhere != null && (elsewhere || isWritten);
                    }
                }
                repeats.add(list, isWritten);
            }
            assertEquals(clashes, repeats.findWritten() != null, "seed " + seed);
        }
    }
}
