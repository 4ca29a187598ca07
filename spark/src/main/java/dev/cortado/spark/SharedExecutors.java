package dev.cortado.spark;

import dev.cortado.GpuDevice;
import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuStream;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.jspecify.annotations.Nullable;

/** This JVM's executors, one for each device. They stay open, so that tasks share memory pools and pinned buffers. */
final class SharedExecutors {
    private static final String MEMORY_LIMIT = "spark.cortado.memoryLimit";
    private static final String TIMEOUT = "spark.cortado.timeout";

    private static final Map<String, Integer> ORDINALS = new HashMap<>();
    private static final Map<Integer, GpuExecutor> EXECUTORS = new HashMap<>();
    private static @Nullable SparkConf application;

    private SharedExecutors() {}

    /** Returns the executor for the GPU that Spark knows by this address. */
    static synchronized GpuExecutor at(String address, SparkConf conf) {
        int ordinal = ORDINALS.computeIfAbsent(
                address, key -> new GpuAddresses(System.getenv(), NvidiaSmi.cards()).ordinal(key));
        return executor(ordinal, "Spark assigned GPU " + address + " to this task", conf);
    }

    /** Returns the executor for the first GPU. */
    static synchronized GpuExecutor first(SparkConf conf) {
        return executor(0, "in local mode every task uses the first GPU", conf);
    }

    /** Each application has one {@code SparkConf} in a JVM, so another object means another application. */
    @SuppressWarnings("ReferenceEquality")
    private static GpuExecutor executor(int ordinal, String choice, SparkConf conf) {
        // In local mode a JVM can run one application after another, each with its own settings.
        if (conf != application) {
            EXECUTORS.values().forEach(GpuExecutor::close);
            EXECUTORS.clear();
            application = conf;
        }
        return EXECUTORS.computeIfAbsent(ordinal, key -> open(configure(conf).device(device(key, choice)), choice));
    }

    /** A device that will not open is not remembered: what holds it, such as the last executor, may yet let go. */
    private static GpuExecutor open(GpuExecutor.Builder builder, String choice) {
        GpuExecutor executor = builder.open();
        if (!executor.isAvailable()) {
            throw new IllegalStateException(choice + ", but it cannot be opened", whyAbsent(executor));
        }
        return executor;
    }

    private static GpuDevice device(int ordinal, String choice) {
        if ("simulator".equals(System.getProperty("cortado.device"))) {
            return GpuDevice.simulator();
        }
        List<GpuDevice> gpus = GpuDevice.list();
        if (ordinal < gpus.size()) {
            return gpus.get(ordinal);
        }
        String obstacle = gpus.isEmpty()
                ? "this process can use no GPU"
                : "that is CUDA's device " + ordinal + ", and this process sees only " + gpus.size();
        throw new IllegalStateException(choice + ", but " + obstacle, whyAbsent(GpuExecutor.open(ordinal)));
    }

    /** Closes the executor, and returns Cortado's own account, such as a missing driver. */
    private static @Nullable Throwable whyAbsent(GpuExecutor absent) {
        try (absent; GpuStream stream = absent.newStream()) {
            stream.handle();
            return null;
        } catch (GpuException e) {
            return e;
        }
    }

    private static GpuExecutor.Builder configure(SparkConf conf) {
        GpuExecutor.Builder builder = GpuExecutor.builder();
        apply(conf, MEMORY_LIMIT, () -> builder.memoryLimit(conf.getSizeAsBytes(MEMORY_LIMIT)));
        apply(conf, TIMEOUT, () -> builder.timeout(timeout(conf)));
        return builder;
    }

    /** A bare number is seconds, as in Spark's own timeouts. */
    static Duration timeout(SparkConf conf) {
        return conf.get(TIMEOUT).strip().matches("\\d+")
                ? Duration.ofSeconds(conf.getTimeAsSeconds(TIMEOUT))
                : Duration.ofMillis(conf.getTimeAsMs(TIMEOUT));
    }

    private static void apply(SparkConf conf, String key, Runnable setter) {
        try {
            if (conf.contains(key)) {
                setter.run();
            }
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(key + " cannot be '" + conf.get(key) + "': " + e.getMessage(), e);
        }
    }
}
