package dev.cortado.spark;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuArray;
import dev.cortado.GpuFuture;
import java.io.FileWriter;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;

/** Has a task hold device memory, and tells the driver through files how much was in use as its first attempt ended. */
final class MemoryWatch implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final int LENGTH = 1000;

    private final String directory;

    MemoryWatch(Path directory) {
        this.directory = directory.toString();
    }

    /** In a task that has not used its GPU yet: leaves an open array and an unread result on the device. */
    void holdMemory() {
        TaskContext context = TaskContext.get();
        AtomicReference<GpuTask> ending = new AtomicReference<>();
        List<Object> held = new ArrayList<>();
        // Listeners run last to first, so this one follows the GpuTask's.
        TaskCompletionListener report = ended -> {
            write("left-" + context.attemptNumber(), ending.get().stats().deviceBytesInUse());
            // The garbage collector must not be what frees them.
            Reference.reachabilityFence(held);
        };
        context.addTaskCompletionListener(report);

        GpuTask task = GpuTask.current();
        ending.set(task);
        GpuArray<int[]> table = task.own(GpuArray.wrap(new int[LENGTH]));
        GpuFuture<int[]> unread = task.own(task.stream().submit(() -> table.array().clone()));
        held.addAll(List.of(table, unread));
        task.stream().synchronize();
        write("held", task.stats().deviceBytesInUse());
    }

    void noteProgress() {
        write("progress", 1);
    }

    void awaitProgress() throws IOException, InterruptedException {
        read("progress");
    }

    long bytesLeft() throws IOException, InterruptedException {
        assertTrue(read("held") >= 2 * Integer.BYTES * LENGTH, "the task held its arrays on the device");
        return read("left-0");
    }

    private void write(String name, long value) {
        Path draft = Path.of(directory, name + ".draft");
        // Unlike a channel, this stream works on an interrupted thread.
        try (FileWriter out = new FileWriter(draft.toFile())) {
            out.write(Long.toString(value));
            out.flush();
            Files.move(draft, Path.of(directory, name), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private long read(String name) throws IOException, InterruptedException {
        Path file = Path.of(directory, name);
        while (!Files.exists(file)) {
            Thread.sleep(10);
        }
        return Long.parseLong(Files.readString(file));
    }
}
