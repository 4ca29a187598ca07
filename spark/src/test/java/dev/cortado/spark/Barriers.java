package dev.cortado.spark;

import java.io.Serializable;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.Function0;
import scala.Function1;
import scala.collection.Iterator;
import scala.collection.Iterator$;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/** Barrier stages, whose tasks all run at once. Spark offers them in Scala's types alone. */
final class Barriers {
    private Barriers() {}

    private interface Partition<T, R> extends Function1<Iterator<T>, Iterator<R>>, Serializable {}

    static <T, R> JavaRDD<R> inEachPartition(JavaRDD<T> rdd, Function0<R> task) {
        ClassTag<R> tag = ClassTag$.MODULE$.apply(Object.class);
        Partition<T, R> partition = rows -> {
            try {
                return Iterator$.MODULE$.single(task.call());
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
        return rdd.rdd().barrier().mapPartitions(partition, false, tag).toJavaRDD();
    }
}
