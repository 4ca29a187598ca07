package dev.cortado.spark;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuStats;
import dev.cortado.GpuStream;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.util.TaskCompletionListener;

/**
 * One Spark task's use of the GPU that Spark assigned to it.
 *
 * <p>All tasks of a JVM that have the same GPU share one {@link GpuExecutor}, and each has a stream of its own. When
 * the task succeeds, fails or is killed, its stream is closed and all that it owns is freed. Any thread may use it.
 */
public final class GpuTask {
    private static final Map<TaskContext, GpuTask> RUNNING = new ConcurrentHashMap<>();

    private final TaskContext context;
    private final GpuExecutor executor;
    private final Holdings holdings;

    private GpuTask(TaskContext context, GpuExecutor executor) {
        this.context = context;
        this.executor = executor;
        holdings = new Holdings(executor.newStream());
    }

    /**
     * Returns that of the task that this thread is running. A task with several GPUs gets the first. In local mode,
     * where Spark assigns none, every task gets the machine's first GPU.
     *
     * @throws IllegalStateException outside a task, if the task has no GPU, or if this process cannot use that GPU
     */
    public static GpuTask current() {
        TaskContext context = TaskContext.get();
        if (context == null) {
            throw new IllegalStateException("this thread runs no Spark task; on the driver, use GpuExecutor.open()");
        }
        GpuTask known = RUNNING.get(context);
        return known != null ? known : begin(context);
    }

    /** Returns the task's stream. */
    public GpuStream stream() {
        return holdings.stream();
    }

    /**
     * Returns {@code array}, which will be closed when the task ends, if it is still open.
     *
     * @throws IllegalStateException if the task has ended; the array is closed
     */
    public <T> GpuArray<T> own(GpuArray<T> array) {
        holdings.add(array);
        return array;
    }

    /**
     * Returns {@code future}, which stays reachable until the task ends. Its work is then cancelled if it has not
     * begun, and its result leaves the device if nobody has read it.
     *
     * @throws IllegalStateException if the task has ended; the result leaves the device
     */
    public <T> GpuFuture<T> own(GpuFuture<T> future) {
        holdings.add(future);
        return future;
    }

    /** Returns the totals of the executor that this task shares with the others of its JVM and GPU. */
    public GpuStats stats() {
        return executor.stats();
    }

    void disown(GpuFuture<?> future) {
        holdings.remove(future);
    }

    /** Spark interrupts a killed task's thread only if the job asks for that. */
    void stopIfKilled() {
        if (context.isInterrupted()) {
            throw new TaskKilledException();
        }
    }

    private static GpuTask begin(TaskContext context) {
        GpuTask task = RUNNING.computeIfAbsent(context, key -> new GpuTask(key, assignedExecutor(key)));
        // In a barrier stage, the listener is handed another context than the task has.
        TaskCompletionListener end = ended -> {
            RUNNING.remove(context);
            task.holdings.release();
        };
        context.addTaskCompletionListener(end);
        return task;
    }

    private static GpuExecutor assignedExecutor(TaskContext context) {
        SparkEnv spark = SparkEnv.get();
        ResourceInformation gpus = context.resourcesJMap().get("gpu");
        if (gpus != null && gpus.addresses().length > 0) {
            return SharedExecutors.at(gpus.addresses()[0], spark.conf());
        }
        // Only in local mode do tasks run in the driver.
        if (spark.executorId().equals("driver")) {
            return SharedExecutors.first(spark.conf());
        }
        throw new IllegalStateException("Spark assigned no GPU to this task; set spark.executor.resource.gpu.amount"
                + " and spark.task.resource.gpu.amount, or ask for \"gpu\" in the stage's resource profile");
    }
}
