package dev.cortado.spark;

import static java.util.stream.Collectors.groupingBy;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.examples.spark.KMeans;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

/** Jobs on executor processes of their own, which get Cortado and the kernels from the driver as a cluster's do. */
@Timeout(300)
class ClusterTest {
    private static JavaSparkContext spark;

    @BeforeAll
    static void start(@TempDir Path directory) throws IOException {
        spark = Loopback.cluster(directory);
    }

    @AfterAll
    static void stop() {
        spark.close();
    }

    static double cost(int quantity, double price, float fee) {
        return Math.sqrt(quantity * price) + fee;
    }

    record Costs(long[] ids, double[] costs) {}

    static Costs costs(ColumnBatch trades) {
        double[] costs = new double[trades.rows()];
        for (int i = 0; i < costs.length; i++) {
            costs[i] = cost(trades.ints(1)[i], trades.doubles(2)[i], trades.floats(3)[i]);
        }
        return new Costs(trades.longs(0), costs);
    }

    static int[] reciprocals(int[] values) {
        int[] reciprocals = new int[values.length];
        for (int i = 0; i < values.length; i++) {
            reciprocals[i] = 1000 / values[i];
        }
        return reciprocals;
    }

    @Test
    void givesWhatPlainSparkGives() {
        JavaRDD<Trade> trades = spark.parallelize(Trade.sample(5000), 7);
        JavaRDD<ColumnBatch> batches =
                Batcher.of(trades).longs(Trade::id).ints(Trade::quantity).doubles(Trade::price).floats(Trade::fee)
                        .batches(300);
        JavaRDD<Tuple2<Long, Double>> onGpus = GpuRdds.map(batches, ClusterTest::costs).flatMap(batch -> {
            assertTrue(GpuTask.current().stats().kernelLaunches() > 0);
            return IntStream.range(0, batch.ids().length)
                    .mapToObj(i -> new Tuple2<>(batch.ids()[i], batch.costs()[i]))
                    .iterator();
        });
        JavaRDD<Tuple2<Long, Double>> plain =
                trades.map(t -> new Tuple2<>(t.id(), cost(t.quantity(), t.price(), t.fee())));
        assertEquals(plain.collect(), onGpus.collect());
    }

    @Test
    void kMeansFindsTheCentresThatPlainSparkFinds() {
        // Whole coordinates add up exactly in any order.
        Random random = new Random(1);
        List<float[]> sample = Stream.generate(() -> new float[] {random.nextInt(99), random.nextInt(99)})
                .limit(2000)
                .toList();
        JavaRDD<float[]> points = spark.parallelize(sample, 4);
        float[] start = {1, 2, 30, 5, 7, 40, 900, 900};
        assertArrayEquals(PlainKMeans.fit(points, start, 2, 3), KMeans.fit(points, start, 2, 3));
    }

    record Seen(long process, String address, long launches) implements Serializable {}

    @Test
    void tasksShareOneExecutorForEachProcessAndGpu() {
        List<String> addresses = Loopback.addresses();
        int slots = Loopback.WORKERS * addresses.size() * Loopback.TASKS_PER_GPU;
        JavaRDD<Integer> oneForEachSlot = spark.parallelize(Collections.nCopies(slots, 0), slots);
        List<Seen> seen = Barriers.inEachPartition(oneForEachSlot, () -> {
            BarrierTaskContext context = BarrierTaskContext.get();
            String address = context.resourcesJMap().get("gpu").addresses()[0];
            GpuTask task = GpuTask.current();
            long before = task.stats().kernelLaunches();
            context.barrier();
            int[] values = {1, 2, 3};
            for (int i = 0; i <= addresses.indexOf(address); i++) {
                task.stream().submit(() -> reciprocals(values)).get();
            }
            context.barrier();
            return new Seen(ProcessHandle.current().pid(), address, task.stats().kernelLaunches() - before);
        }).collect();

        Map<Long, List<Seen>> byProcess = seen.stream().collect(groupingBy(Seen::process));
        assertEquals(Loopback.WORKERS, byProcess.size());
        assertFalse(byProcess.containsKey(ProcessHandle.current().pid()));
        for (Seen task : seen) {
            // Its own launches and those of the other task on its GPU, and none from another GPU.
            assertEquals(Loopback.TASKS_PER_GPU * (1 + addresses.indexOf(task.address())), task.launches());
        }
    }

    @Test
    void aKernelThatThrowsFailsTheJobAndFreesWhatItsTaskHeld(@TempDir Path directory) throws Exception {
        MemoryWatch watch = new MemoryWatch(directory);
        JavaRDD<int[]> batches = spark.parallelize(List.of(0), 1).mapPartitions(ignored -> {
            watch.holdMemory();
            return List.of(new int[] {1, 2}, new int[] {3, 0}, new int[] {4, 5}).iterator();
        });
        Throwable failure = Loopback.taskFailure(GpuRdds.map(batches, ClusterTest::reciprocals)::collect);
        assertEquals(GpuException.Kind.KERNEL_THREW, assertInstanceOf(GpuException.class, failure).getKind());
        assertInstanceOf(ArithmeticException.class, failure.getCause());
        assertEquals("reciprocals", failure.getCause().getStackTrace()[0].getMethodName());
        assertEquals(0, watch.bytesLeft());
    }

    @Test
    void aRetryOfAFailedTaskSucceeds(@TempDir Path directory) throws Exception {
        MemoryWatch watch = new MemoryWatch(directory);
        JavaRDD<int[]> batches = spark.parallelize(List.of(0), 1).mapPartitions(ignored -> {
            watch.holdMemory();
            return List.of(new int[] {1, 2}, new int[] {4, 5}).iterator();
        });
        List<int[]> results = GpuRdds.map(batches, ClusterTest::reciprocals).map(result -> {
            assertTrue(TaskContext.get().attemptNumber() > 0, "the first attempt fails");
            return result;
        }).collect();
        assertEquals("[[1000, 500], [250, 200]]", Arrays.deepToString(results.toArray()));
        assertEquals(0, watch.bytesLeft());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aKilledTaskFreesWhatItHeld(boolean interrupt, @TempDir Path directory) throws Exception {
        MemoryWatch watch = new MemoryWatch(directory);
        JavaRDD<int[]> endless = spark.parallelize(List.of(0), 1).mapPartitions(ignored -> {
            watch.holdMemory();
            return Stream.generate(() -> new int[] {1, 2, 3}).iterator();
        });
        spark.setJobGroup("endless", "until it is killed", interrupt);
        JavaFutureAction<Long> job = GpuRdds.map(endless, ClusterTest::reciprocals).map(result -> {
            watch.noteProgress();
            return result;
        }).countAsync();
        spark.clearJobGroup();
        watch.awaitProgress();
        job.cancel(interrupt);
        assertEquals(0, watch.bytesLeft());
    }

    @Test
    void aTaskWithoutAGpuSaysWhatToSet() {
        JavaRDD<int[]> results = GpuRdds.map(spark.parallelize(List.of(new int[] {1}), 1), ClusterTest::reciprocals)
                .withResources(new ResourceProfileBuilder().require(new TaskResourceRequests().cpus(1)).build());
        String message = Loopback.taskFailure(results::collect).getMessage();
        assertTrue(message.startsWith("Spark assigned no GPU to this task; set spark.executor.resource"), message);
    }
}
