package dev.cortado.bench;

import dev.cortado.GpuDevice;
import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuRunnable;
import dev.cortado.GpuStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Runs work on one device, in either mode, against a time limit. */
final class Runner implements AutoCloseable {
    private record Settings(Mode mode, boolean profiling) {}

    /** One run's time by the host's clock, and its kernels. */
    record Profiled(double seconds, List<KernelTime> kernels) {}

    private final Map<Settings, GpuExecutor> executors = new ConcurrentHashMap<>();
    private final GpuDevice device;
    private final Duration limit;
    private final Runnable onOverrun;

    /** Nothing can stop a kernel, so {@code onOverrun} is called on another thread while the work is still running. */
    Runner(GpuDevice device, Duration limit, Runnable onOverrun) {
        this.device = device;
        this.limit = limit;
        this.onOverrun = onOverrun;
    }

    /** The first GPU, or the simulator if there is none or {@code -Dcortado.device} names it. */
    static GpuDevice defaultDevice() {
        List<GpuDevice> gpus = "simulator".equals(System.getProperty("cortado.device")) ? List.of() : GpuDevice.list();
        return gpus.isEmpty() ? GpuDevice.simulator() : gpus.get(0);
    }

    GpuExecutor gpu(Mode mode) {
        return executor(new Settings(mode, false));
    }

    /** Compiles the work and has the driver assemble the kernels that its sizes choose, without running them. */
    void preload(Mode mode, GpuRunnable work) {
        try (GpuStream stream = gpu(mode).newStream()) {
            stream.capture(work).close();
        } catch (GpuException cannotBeCaptured) {
            // Its first run then loads the kernels, and reports anything that is really wrong.
        }
    }

    double seconds(Mode mode, GpuRunnable work) {
        return run(gpu(mode), work).seconds;
    }

    Profiled profile(Mode mode, GpuRunnable work) {
        Run run = run(executor(new Settings(mode, true)), work);
        return new Profiled(run.seconds, KernelTime.of(run.done.profile()));
    }

    boolean isAvailable() {
        return executors.values().stream().allMatch(GpuExecutor::isAvailable);
    }

    @Override
    public void close() {
        executors.values().forEach(GpuExecutor::close);
    }

    private record Run(double seconds, GpuFuture<Void> done) {}

    private Run run(GpuExecutor gpu, GpuRunnable work) {
        CompletableFuture<Void> alarm = CompletableFuture.runAsync(
                onOverrun, CompletableFuture.delayedExecutor(limit.toMillis(), TimeUnit.MILLISECONDS));
        try {
            long start = System.nanoTime();
            GpuFuture<Void> done = gpu.launch(work);
            done.get();
            return new Run((System.nanoTime() - start) / 1e9, done);
        } finally {
            alarm.cancel(false);
        }
    }

    private GpuExecutor executor(Settings wanted) {
        return executors.computeIfAbsent(wanted, settings -> GpuExecutor.builder()
                .device(device)
                .fastMath(settings.mode.isFast())
                .profiling(settings.profiling)
                .timeout(limit.plusMinutes(1))
                .open());
    }
}
