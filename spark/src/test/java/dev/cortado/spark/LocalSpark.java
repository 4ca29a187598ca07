package dev.cortado.spark;

import dev.cortado.testing.TestDevice;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** Tests whose tasks run in this JVM, on the test device. */
abstract class LocalSpark {
    static final String DEVICE = "cortado.device";
    static final int MEMORY_LIMIT = 1 << 20;
    static JavaSparkContext spark;

    @BeforeAll
    static void start() {
        System.setProperty(DEVICE, TestDevice.isGpu() ? "cuda" : "simulator");
        SparkConf conf = Loopback.conf("local[2]").remove("spark.jars");
        spark = new JavaSparkContext(conf.set("spark.cortado.memoryLimit", "1m"));
    }

    @AfterAll
    static void stop() {
        spark.close();
    }
}
