package dev.cortado.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuFunction;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.junit.jupiter.api.Test;

/** Local mode, where the test can see a task's objects after it ends. */
class GpuTaskTest extends LocalSpark {
    private static final AtomicReference<GpuTask> LAST = new AtomicReference<>();

    static long sum(int[] values) {
        long sum = 0;
        for (int value : values) {
            sum += value;
        }
        return sum;
    }

    private static JavaRDD<ColumnBatch> trades() {
        JavaRDD<Trade> rows = spark.parallelize(Trade.sample(100), 1);
        return Batcher.of(rows).ints(Trade::quantity).doubles(Trade::price).batches(40);
    }

    private static GpuTask endedTask() {
        spark.parallelize(List.of(0), 1).foreach(ignored -> LAST.set(GpuTask.current()));
        return LAST.get();
    }

    private static GpuException failureOf(GpuFunction<ColumnBatch, ?> kernel) {
        return assertInstanceOf(GpuException.class, Loopback.taskFailure(GpuRdds.map(trades(), kernel)::count));
    }

    @Test
    void uploadsOnlyTheColumnsThatAKernelReads() {
        long before = endedTask().stats().bytesToDevice();
        long total = GpuRdds.map(trades(), batch -> sum(batch.ints(0))).reduce(Long::sum);
        assertEquals(Trade.sample(100).stream().mapToLong(Trade::quantity).sum(), total);
        assertEquals(100 * Integer.BYTES, endedTask().stats().bytesToDevice() - before);
    }

    @Test
    void aTaskThatStopsEarlyFreesWhatItHeld() {
        assertEquals(40, GpuRdds.map(trades(), batch -> batch.ints(0).clone()).first().length);
        assertEquals(0, endedTask().stats().deviceBytesInUse());
    }

    @Test
    void kernelsFollowEachOtherInOneTask() {
        JavaRDD<int[]> copies = GpuRdds.map(trades(), batch -> batch.ints(0).clone());
        assertEquals(copies.map(GpuTaskTest::sum).collect(), GpuRdds.map(copies, GpuTaskTest::sum).collect());
    }

    private static int[] filled(int[] buffer, int[] batch) {
        for (int i = 0; i < buffer.length; i++) {
            buffer[i] = batch[0];
        }
        return buffer;
    }

    @Test
    void aKernelMayReturnTheSameBufferEachTime() {
        int[] buffer = new int[4];
        JavaRDD<int[]> batches = spark.parallelize(List.of(new int[] {1}, new int[] {2}, new int[] {3}), 1);
        JavaRDD<Long> sums = GpuRdds.map(batches, batch -> filled(buffer, batch)).map(result -> {
            GpuTask.current().stream().synchronize();
            return sum(result);
        });
        assertEquals(List.of(4L, 8L, 12L), sums.collect());
    }

    @Test
    void aBarrierTaskIsForgotten() throws InterruptedException {
        Barriers.inEachPartition(spark.parallelize(List.of(0), 1), () -> {
            LAST.set(GpuTask.current());
            return 0;
        }).count();
        WeakReference<GpuTask> ended = new WeakReference<>(LAST.getAndSet(null));
        for (int tries = 0; tries < 100 && ended.get() != null; tries++) {
            System.gc();
            Thread.sleep(50);
        }
        assertNull(ended.get());
    }

    @Test
    void aWrongColumnIsNamed() {
        assertEquals("column 1 does not hold ints", failureOf(batch -> sum(batch.ints(1))).getCause().getMessage());
        assertEquals("there is no column 2 among 2", failureOf(batch -> sum(batch.ints(2))).getCause().getMessage());
    }

    @Test
    void aKernelThatIsRefusedFailsTheJob() {
        assertEquals(GpuException.Kind.REJECTED, failureOf(batch -> "rows: " + batch.rows()).getKind());
    }

    /** Needs the whole batch on the device at once. */
    private static long gather(int[] batch) {
        long sum = 0;
        for (int index : batch) sum += batch[index];
        return sum;
    }

    @Test
    void theMemoryLimitIsForOneBatchAtATime() {
        JavaRDD<Integer> lengths = spark.parallelize(Collections.nCopies(12, MEMORY_LIMIT / 32), 1);
        assertEquals(12, GpuRdds.map(lengths.map(int[]::new), batch -> batch.clone()).count());
        JavaRDD<Long> tooLarge = GpuRdds.map(lengths.map(length -> new int[16 * length]), GpuTaskTest::gather);
        GpuException failure = assertInstanceOf(GpuException.class, Loopback.taskFailure(tooLarge::count));
        assertEquals(GpuException.Kind.OUT_OF_MEMORY, failure.getKind());
        assertEquals(0, endedTask().stats().deviceBytesInUse());
    }

    @Test
    void anEndedTaskTakesNothingMore() {
        GpuTask ended = endedTask();
        GpuArray<int[]> late = GpuArray.wrap(new int[1]);
        assertThrows(IllegalStateException.class, () -> ended.own(late));
        assertThrows(IllegalStateException.class, late::length);
        assertThrows(IllegalStateException.class, () -> ended.stream().submit(() -> 1));
    }

    @Test
    void theDriverHasNoTask() {
        assertThrows(IllegalStateException.class, GpuTask::current);
    }

    @Test
    void anAbsentGpuIsReportedWithItsCauseAndTriedAgain() {
        SparkConf conf = new SparkConf();
        String device = System.setProperty(DEVICE, "none");
        try {
            Throwable failure = assertThrows(IllegalStateException.class, () -> SharedExecutors.first(conf));
            assertTrue(failure.getMessage().contains("this process can use no GPU"), failure.getMessage());
            assertTrue(failure.getCause().getCause().getMessage().contains("-Dcortado.device=none"));
        } finally {
            System.setProperty(DEVICE, device);
        }
        int[] values = {1, 2, 3};
        assertEquals(6, SharedExecutors.first(conf).submit(() -> sum(values)).get());
    }

    @Test
    void aTimeoutWithNoUnitIsInSeconds() {
        String key = "spark.cortado.timeout";
        assertEquals(Duration.ofMinutes(2), SharedExecutors.timeout(new SparkConf().set(key, "120")));
        assertEquals(Duration.ofMillis(500), SharedExecutors.timeout(new SparkConf().set(key, "500ms")));
    }

    @Test
    void aBadSettingIsNamed() {
        for (String key : List.of("spark.cortado.memoryLimit", "spark.cortado.timeout")) {
            for (String value : List.of("plenty", "0")) {
                SparkConf conf = new SparkConf().set(key, value);
                Throwable failure = assertThrows(IllegalArgumentException.class, () -> SharedExecutors.first(conf));
                assertTrue(failure.getMessage().startsWith(key + " cannot be '" + value + "'"), failure.getMessage());
            }
        }
    }
}
