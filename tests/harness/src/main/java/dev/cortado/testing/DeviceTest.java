package dev.cortado.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuRunnable;
import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * A test with an executor on the {@link TestDevice}, and checks that hold submitted work against the JVM.
 *
 * <p>Each check calls the lambda on the JVM, puts back everything that the lambda can reach, and submits it. It then
 * compares the result, the reachable arrays and any exception, and holds {@code explain} against the run.
 */
public abstract class DeviceTest {
    /** A prime past one block, so that no launch shape or vector width divides it. */
    protected static final int N = 1031;

    protected final Inputs in = new Inputs();
    protected GpuExecutor gpu;

    /** A test that counts compilations turns this off, since the executor does not count those of {@code explain}. */
    protected boolean explainsFirst = true;

    @BeforeEach
    final void openExecutor() {
        gpu = settings().open();
    }

    /** Returns the settings of each test's executor. */
    protected GpuExecutor.Builder settings() {
        return GpuExecutor.builder().device(TestDevice.get());
    }

    @AfterEach
    final void closeExecutor() {
        Schedules.release();
        gpu.close();
    }

    /** The work succeeds with the JVM's bits, and a kernel ran. */
    protected final void same(GpuSupplier<?> work) {
        close(0, work);
    }

    /** As {@link #same}, in exactly this many launches. */
    protected final void sameInLaunches(int expected, GpuSupplier<?> work) {
        long launches = gpu.stats().kernelLaunches();
        same(work);
        assertEquals(expected, gpu.stats().kernelLaunches() - launches, () -> "launches of\n" + gpu.explain(work));
    }

    /** As {@link #same}, for work that returns nothing. */
    protected final void sameEffect(GpuRunnable work) {
        Trial trial = Trial.ofEffect(work);
        requireLaunch(() -> trial.requireSuccess(explainsFirst ? Prediction.launch(gpu, work) : gpu.launch(work), 0));
    }

    /** As {@link #same}, within a relative error: for regrouped sums and transcendental functions. */
    protected final void close(double tolerance, GpuSupplier<?> work) {
        Trial trial = Trial.of(work);
        requireLaunch(() -> trial.requireSuccess(submit(work), tolerance));
    }

    /** As {@link #same}, for work that may have nothing to launch, such as a loop of no iterations. */
    protected final void sameEvenIfIdle(GpuSupplier<?> work) {
        Trial.of(work).requireSuccess(submit(work), 0);
    }

    /** The work throws {@code type} on the JVM. The device reports the same message and line, and writes nothing. */
    protected final void sameFault(Class<? extends Throwable> type, GpuSupplier<?> work) {
        Trial trial = Trial.of(work);
        assertNotNull(trial.thrown(), "the work does not throw on the JVM");
        assertEquals(type, trial.thrown().getClass(), "what the JVM throws");
        trial.requireSameFault(assertThrows(GpuException.class, () -> submit(work)));
    }

    /** Work that is unsafe to run naively in parallel gives the JVM's outcome or a refusal, never another answer. */
    protected final void sameOrRefused(GpuSupplier<?> work) {
        Trial trial = Trial.of(work);
        try {
            GpuFuture<?> future = submit(work);
            trial.requireSuccess(future, 0);
        } catch (GpuException e) {
            if (e.getKind() == GpuException.Kind.REJECTED) {
                trial.requireInputsUntouched();
            } else {
                trial.requireSameFault(e);
            }
        }
    }

    /** The work is refused for {@code reason}, and writes nothing. It is not run on the JVM. */
    protected final GpuException refused(GpuException.Reason reason, GpuSupplier<?> work) {
        Snapshot before = Snapshot.of("work", work);
        GpuException refusal = assertThrows(GpuException.class, () -> submit(work));
        assertEquals(reason, refusal.getReason(), refusal::getMessage);
        before.requireEqual(Snapshot.of("work", work), 0);
        return refusal;
    }

    /** Waits for the work, and throws its failure. */
    private GpuFuture<?> submit(GpuSupplier<?> work) {
        GpuFuture<?> future = explainsFirst ? Prediction.submit(gpu, work) : gpu.submit(work);
        future.get();
        return future;
    }

    private void requireLaunch(Runnable check) {
        long launches = gpu.stats().kernelLaunches();
        check.run();
        assertTrue(gpu.stats().kernelLaunches() > launches, "no kernel ran");
    }
}
