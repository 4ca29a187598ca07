package dev.cortado.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.junit.jupiter.api.Test;

class BatcherTest extends LocalSpark {
    private static JavaRDD<Integer> upTo(int count, int partitions) {
        return spark.parallelize(IntStream.range(0, count).boxed().toList(), partitions);
    }

    private static String contents(JavaRDD<Integer> rows, int maxRows) {
        return Batcher.of(rows).ints(i -> i).batches(maxRows).map(b -> Arrays.toString(b.ints(0))).collect().toString();
    }

    @Test
    void keepsRowsInOrderWithinTheirPartitions() {
        assertEquals("[[0, 1, 2], [3, 4], [5, 6, 7], [8, 9]]", contents(upTo(10, 2), 3));
        assertEquals("[[0, 1, 2], [3, 4, 5]]", contents(upTo(6, 1), 3));
        assertEquals("[[0], [1]]", contents(upTo(2, 5), 1));
        assertEquals("[[0, 1, 2]]", contents(upTo(3, 1), 2_000_000_000));
        assertEquals("[]", contents(upTo(0, 2), 3));
    }

    @Test
    void laysVectorsEndToEnd() {
        ColumnBatch batch = Batcher.of(upTo(3, 1))
                .floatVectors(2, i -> new float[] {i, -i})
                .doubleVectors(3, i -> new double[] {i, 7, i * i})
                .batches(10)
                .first();
        assertEquals(3, batch.rows());
        assertArrayEquals(new float[] {0, 0, 1, -1, 2, -2}, batch.floats(0));
        assertArrayEquals(new double[] {0, 7, 0, 1, 7, 1, 2, 7, 4}, batch.doubles(1));
    }

    @Test
    void readsASourceThatReusesItsRow() {
        JavaRDD<AtomicInteger> reused = upTo(1, 1).mapPartitions(ignored -> {
            AtomicInteger row = new AtomicInteger();
            return IntStream.range(0, 3).peek(row::set).mapToObj(i -> row).iterator();
        });
        assertArrayEquals(new int[] {0, 1, 2}, Batcher.of(reused).ints(AtomicInteger::get).batches(8).first().ints(0));
    }

    @Test
    void namesTheRowAndColumnThatItCannotRead() {
        Batcher<Integer> batcher = Batcher.of(upTo(9, 1)).ints(i -> i);
        for (Batcher<Integer> faulty : List.of(
                batcher.longs(i -> i == 5 ? null : Long.valueOf(i)),
                batcher.floatVectors(2, i -> new float[i == 5 ? 3 : 2]),
                batcher.ints(i -> 1 / (i - 5)))) {
            String message = Loopback.taskFailure(faulty.batches(4)::count).getMessage();
            assertTrue(message.startsWith("cannot read column 1 of the partition's row 5: "), message);
        }
    }

    @Test
    void refusesALayoutThatCannotBeBuilt() {
        Batcher<Integer> empty = Batcher.of(upTo(1, 1));
        assertThrows(IllegalStateException.class, () -> empty.batches(1));
        assertThrows(NullPointerException.class, () -> empty.ints(null));
        assertThrows(IllegalArgumentException.class, () -> empty.ints(i -> i).batches(0));
        assertThrows(IllegalArgumentException.class, () -> empty.floatVectors(0, i -> null));
        assertThrows(IllegalArgumentException.class, () -> empty.floatVectors(1 << 12, i -> null).batches(1 << 20));
    }

    @Test
    void aKernelReadsTheWidestBatch() {
        Batcher<Integer> batcher = Batcher.of(upTo(3, 1));
        for (int column = 0; column < 64; column++) {
            int factor = column;
            batcher = batcher.ints(i -> factor * i);
        }
        Batcher<Integer> full = batcher;
        assertArrayEquals(new int[] {0, 63, 126}, GpuRdds.map(full.batches(3), b -> b.ints(63).clone()).first());
        assertThrows(IllegalStateException.class, () -> full.ints(i -> i));
    }
}
