package dev.cortado.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.cortado.GpuException;
import dev.cortado.GpuFuture;
import java.util.Arrays;
import java.util.function.Supplier;

/** What one piece of work did on the JVM. */
public record Trial(Object work, Snapshot before, Snapshot after, Throwable thrown) {
    public static Trial of(Supplier<?> work) {
        return of(work, work);
    }

    public static Trial ofEffect(Runnable work) {
        return of(work, () -> {
            work.run();
            return null;
        });
    }

    private static Trial of(Object work, Supplier<?> onJvm) {
        Snapshot before = Snapshot.of("work", work);
        try {
            return new Trial(work, before, outcome(work, onJvm.get()), null);
        } catch (RuntimeException | AssertionError e) {
            return new Trial(work, before, before, e);
        } finally {
            before.restore();
        }
    }

    /** One snapshot for both, so that a result which is one of the inputs shows as that very array. */
    private static Snapshot outcome(Object work, Object result) {
        return Snapshot.of("work", work).and("result", result);
    }

    public void requireSuccess(GpuFuture<?> future, double tolerance) {
        Object result = future.get();
        assertNull(thrown, "the JVM threw, and the device did not");
        after.requireEqual(outcome(work, result), tolerance);
    }

    public void requireSameFault(GpuException failure) {
        if (thrown == null || failure.getKind() != GpuException.Kind.KERNEL_THREW) {
            throw failure;
        }
        Throwable cause = failure.getCause();
        assertEquals(thrown.getClass(), cause.getClass(), () -> "expected " + thrown + ", got " + cause);
        // The JVM words a NullPointerException from the bytecode around it, which the contract leaves out.
        if (!(thrown instanceof NullPointerException)) {
            assertEquals(thrown.getMessage(), cause.getMessage());
        }
        assertEquals(origin(thrown), origin(cause), "where it was thrown");
        requireInputsUntouched();
    }

    public void requireInputsUntouched() {
        before.requireEqual(Snapshot.of("work", work), 0);
    }

    private static String origin(Throwable throwable) {
        return Arrays.stream(throwable.getStackTrace())
                .filter(frame -> !frame.isNativeMethod())
                .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
                .findFirst()
                .orElse("nowhere");
    }
}
