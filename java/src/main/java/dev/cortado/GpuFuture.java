package dev.cortado;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * The outcome of submitted work. It completes with no call from the application, and any thread may use it.
 *
 * <p>Arrays in the result stay on the device until {@link #get()} or a host stage asks for them, and can still be read
 * after the executor closes. When a stage fails, the stages after it do not run, and fail with the same exception. A
 * failure that nothing retrieves is logged once.
 *
 * <p>This interface is not for applications to implement.
 *
 * @param <T> the type of the result
 */
public interface GpuFuture<T> {
    /**
     * Waits for the result. Every call returns the same object, which later stages then read and write.
     *
     * @throws GpuException if the work failed; of kind {@code TIMEOUT} if the wait passed the executor's timeout; or
     *     of kind {@code CANCELLED} if the thread was interrupted, in which case its interrupt status stays set
     */
    T get();

    /**
     * As {@link #get()}, with a limit of its own. Running out of it has no effect on the work or the executor.
     *
     * @throws GpuException as {@link #get()} does
     */
    T get(long timeout, TimeUnit unit);

    /** Returns the result if the work has succeeded, downloading it if need be. A null result is empty too. */
    Optional<T> getNow();

    /** Returns whether the work has ended, in any way. Its heap arrays are then the caller's again. */
    boolean isDone();

    /**
     * Cancels work that has not been issued to the device, and returns whether it did.
     *
     * @param mayInterruptIfRunning ignored: work that has begun cannot be stopped
     */
    boolean cancel(boolean mayInterruptIfRunning);

    /** Returns whether the work was cancelled. */
    boolean isCancelled();

    /**
     * Runs {@code function} over the result on the device, on the same stream, with no download between. If the
     * function is refused, the future returned has failed. Behind a host stage or a download it is submitted only when
     * that value arrives, and reads its fields and queues for its {@link GpuArray}s then.
     *
     * @throws IllegalStateException if the function uses a {@link GpuArray} that is closed or on another device
     */
    <R> GpuFuture<R> thenApplyGpu(GpuFunction<? super T, ? extends R> function);

    /** Runs {@code function} over the result on the JVM, on a pooled thread. What it throws is {@code KERNEL_THREW}. */
    <R> GpuFuture<R> thenApplyAsync(Function<? super T, ? extends R> function);

    /** As {@link #thenApplyAsync(Function)}, on {@code executor}. */
    <R> GpuFuture<R> thenApplyAsync(Function<? super T, ? extends R> function, Executor executor);

    /** Returns a new future that completes with the downloaded result, or with the {@link GpuException}. */
    CompletableFuture<T> toCompletableFuture();

    /**
     * Takes over the array that the work returns, where it is, without waiting for the device. From then on it is the
     * {@code GpuArray}'s: a first {@link #get()} reads it as it then is, and fails once it is closed. A result that is
     * already on the host, or comes from a host stage, is waited for and wrapped.
     *
     * @throws IllegalStateException if the result is not a primitive array
     */
    GpuArray<T> toGpuArray();

    /**
     * Waits for the work, and returns the device's time for each of its kernels, library calls and copies. It covers
     * this stage alone, and neither a {@link GpuArray}'s first upload nor the download of the result.
     *
     * @throws GpuException as {@link #get()} does
     * @throws IllegalStateException unless the executor was built with {@link GpuExecutor.Builder#profiling}
     */
    GpuProfile profile();
}
