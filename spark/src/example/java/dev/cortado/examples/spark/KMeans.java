package dev.cortado.examples.spark;

import dev.cortado.GpuKernel;
import dev.cortado.spark.Batcher;
import dev.cortado.spark.ColumnBatch;
import dev.cortado.spark.GpuRdds;
import java.io.Serializable;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/** Lloyd's k-means on Spark. Each round, GPUs total the points nearest to each centre and the driver moves it. */
public final class KMeans {
    private static final int DIMENSIONS = 4;
    private static final int CLUSTERS = 5;

    private KMeans() {}

    /** The number of points nearest to each centre, and the sums of their coordinates. Kryo cannot send a record. */
    static final class Totals implements Serializable {
        private static final long serialVersionUID = 1L;

        final long[] counts;
        final double[] sums;

        Totals(long[] counts, double[] sums) {
            this.counts = counts;
            this.sums = sums;
        }

        Totals plus(Totals other) {
            long[] bothCounts = new long[counts.length];
            double[] bothSums = new double[sums.length];
            Arrays.setAll(bothCounts, i -> counts[i] + other.counts[i]);
            Arrays.setAll(bothSums, i -> sums[i] + other.sums[i]);
            return new Totals(bothCounts, bothSums);
        }
    }

    /** The kernel. Points and centres are laid end to end. Spark adds the batches' sums in any order anyway. */
    @GpuKernel(reassociate = true)
    static Totals totals(float[] points, float[] centres, int dimensions) {
        int[] nearest = new int[points.length / dimensions];
        for (int i = 0; i < nearest.length; i++) {
            nearest[i] = nearestCentre(points, i, centres, dimensions);
        }
        long[] counts = new long[centres.length / dimensions];
        for (int i = 0; i < nearest.length; i++) {
            counts[nearest[i]]++;
        }
        double[] sums = new double[centres.length];
        for (int i = 0; i < points.length; i++) {
            sums[nearest[i / dimensions] * dimensions + i % dimensions] += points[i];
        }
        return new Totals(counts, sums);
    }

    private static int nearestCentre(float[] points, int point, float[] centres, int dimensions) {
        int nearest = 0;
        float least = Float.POSITIVE_INFINITY;
        for (int centre = 0; centre < centres.length / dimensions; centre++) {
            float distance = 0;
            for (int d = 0; d < dimensions; d++) {
                float difference = points[point * dimensions + d] - centres[centre * dimensions + d];
                distance += difference * difference;
            }
            if (distance < least) {
                least = distance;
                nearest = centre;
            }
        }
        return nearest;
    }

    /** Returns the centres, end to end, once they stop moving or after {@code maxRounds}. */
    public static float[] fit(JavaRDD<float[]> points, float[] start, int dimensions, int maxRounds) {
        // Rows are packed once; every round reads the cached batches.
        JavaRDD<ColumnBatch> batches =
                Batcher.of(points).floatVectors(dimensions, point -> point).batches(1 << 20).cache();
        try {
            float[] centres = start;
            for (int round = 0; round < maxRounds; round++) {
                float[] before = centres;
                Totals totals =
                        GpuRdds.map(batches, batch -> totals(batch.floats(0), before, dimensions)).reduce(Totals::plus);
                centres = move(before, totals, dimensions);
                if (Arrays.equals(centres, before)) {
                    break;
                }
            }
            return centres;
        } finally {
            batches.unpersist(false);
        }
    }

    /** A centre that no point is nearest to stays where it is. */
    private static float[] move(float[] centres, Totals totals, int dimensions) {
        float[] moved = new float[centres.length];
        for (int i = 0; i < moved.length; i++) {
            long count = totals.counts[i / dimensions];
            moved[i] = count == 0 ? centres[i] : (float) (totals.sums[i] / count);
        }
        return moved;
    }

    /** Returns a point within 1 of (10c, 10c, ...), where c is its index modulo the number of clusters. */
    private static float[] point(int index) {
        SplittableRandom random = new SplittableRandom(index);
        float[] point = new float[DIMENSIONS];
        for (int d = 0; d < DIMENSIONS; d++) {
            point[d] = 10 * (index % CLUSTERS) + (float) random.nextDouble(-1, 1);
        }
        return point;
    }

    /** Clusters generated points and prints the centres. The argument is the number of points, in thousands. */
    public static void main(String[] args) {
        int thousands = args.length > 0 ? Integer.parseInt(args[0]) : 10;
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("Cortado k-means"))) {
            JavaRDD<float[]> points = spark.parallelize(IntStream.range(0, thousands).boxed().toList())
                    .flatMap(k -> IntStream.range(1000 * k, 1000 * k + 1000).mapToObj(KMeans::point).iterator());
            float[] start = new float[CLUSTERS * DIMENSIONS];
            for (int centre = 0; centre < CLUSTERS; centre++) {
                System.arraycopy(point(centre), 0, start, centre * DIMENSIONS, DIMENSIONS);
            }
            float[] centres = fit(points, start, DIMENSIONS, 20);
            for (int i = 0; i < centres.length; i += DIMENSIONS) {
                System.out.println(Arrays.toString(Arrays.copyOfRange(centres, i, i + DIMENSIONS)));
            }
        }
    }
}
