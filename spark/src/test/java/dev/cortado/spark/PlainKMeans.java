package dev.cortado.spark;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import scala.Tuple2;

/** K-means a row at a time, with a shuffle, sharing no code with the example. */
final class PlainKMeans {
    private PlainKMeans() {}

    static float[] fit(JavaRDD<float[]> points, float[] start, int dimensions, int rounds) {
        float[] centres = start.clone();
        for (int round = 0; round < rounds; round++) {
            float[] before = centres.clone();
            Map<Integer, double[]> totals = points.mapToPair(p -> new Tuple2<>(nearest(p, before), withCount(p)))
                    .reduceByKey((a, b) -> IntStream.range(0, a.length).mapToDouble(i -> a[i] + b[i]).toArray(), 1)
                    .collectAsMap();
            totals.forEach((centre, total) -> {
                for (int d = 0; d < dimensions; d++) {
                    centres[centre * dimensions + d] = (float) (total[d] / total[dimensions]);
                }
            });
        }
        return centres;
    }

    private static double[] withCount(float[] point) {
        double[] total = new double[point.length + 1];
        Arrays.setAll(total, d -> d < point.length ? point[d] : 1);
        return total;
    }

    private static int nearest(float[] point, float[] centres) {
        return IntStream.range(0, centres.length / point.length)
                .boxed()
                .min(Comparator.comparing(centre -> squaredDistance(point, centres, centre * point.length)))
                .orElseThrow();
    }

    private static float squaredDistance(float[] point, float[] centres, int offset) {
        float sum = 0;
        for (int d = 0; d < point.length; d++) {
            sum += (point[d] - centres[offset + d]) * (point[d] - centres[offset + d]);
        }
        return sum;
    }
}
