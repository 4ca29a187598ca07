package dev.cortado.spark;

import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.function.Executable;

/** Spark on this machine alone, on the test device. */
final class Loopback {
    static final int WORKERS = 2;
    static final int TASKS_PER_GPU = 2;

    private Loopback() {}

    static SparkConf conf(String master) {
        return new SparkConf()
                .setMaster(master)
                .setAppName("test")
                .set("spark.ui.enabled", "false")
                .set("spark.driver.host", "127.0.0.1")
                .set("spark.driver.bindAddress", "127.0.0.1");
    }

    /** The addresses of each worker's GPUs. Those of the simulator are not their ordinals. */
    static List<String> addresses() {
        String visible = System.getenv().getOrDefault("CUDA_VISIBLE_DEVICES", "0");
        return TestDevice.isGpu() ? List.of(visible.split(",")[0]) : List.of("5", "3");
    }

    /** Starts a master and workers in this JVM, and an executor process on each worker. */
    static JavaSparkContext cluster(Path directory) throws IOException {
        String visible = String.join(",", addresses());
        String discover = System.getProperty("cortado.test.discoveryScript");
        Path script = directory.resolve("discover.sh");
        Files.writeString(script, "#!/bin/sh\nCUDA_VISIBLE_DEVICES=" + visible + " '" + discover + "'\n");
        Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
        String gpus = Integer.toString(addresses().size());
        int cores = TASKS_PER_GPU * addresses().size();
        return new JavaSparkContext(conf("local-cluster[" + WORKERS + "," + cores + ",1024]")
                .set("spark.worker.resource.gpu.amount", gpus)
                .set("spark.worker.resource.gpu.discoveryScript", script.toString())
                .set("spark.executor.resource.gpu.amount", gpus)
                .set("spark.task.resource.gpu.amount", Double.toString(1.0 / TASKS_PER_GPU))
                .set("spark.scheduler.minRegisteredResourcesRatio", "1")
                .set("spark.scheduler.maxRegisteredResourcesWaitingTime", "2min")
                .set("spark.cores.max", Integer.toString(WORKERS * cores))
                .set("spark.locality.wait", "0")
                .set("spark.executor.extraJavaOptions", executorOptions())
                .setExecutorEnv("SPARK_LOCAL_IP", "127.0.0.1")
                .setExecutorEnv("CUDA_VISIBLE_DEVICES", visible));
    }

    /** Returns the exception that made a task fail the job, as it reaches the driver. */
    static Throwable taskFailure(Executable job) {
        SparkException aborted = assertThrows(SparkException.class, job);
        if (aborted.getCause() == null) {
            throw new AssertionError("the task's exception did not reach the driver", aborted);
        }
        return aborted.getCause();
    }

    private static String executorOptions() {
        StringBuilder options = new StringBuilder("-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        options.append(TestDevice.isGpu() ? "" : " -Dcortado.device=simulator");
        for (String name : List.of("cortado.library", "cortado.dump")) {
            if (System.getProperty(name) != null) {
                options.append(" '-D").append(name).append('=').append(System.getProperty(name)).append('\'');
            }
        }
        return options.toString();
    }
}
