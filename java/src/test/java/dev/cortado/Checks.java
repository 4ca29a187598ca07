package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Assertions about failures, and about what happens in the background. */
final class Checks {
    /** For tasks that must run at the same time, however few threads the common pool has. */
    static final Executor OWN_THREAD = task -> new Thread(task).start();

    private Checks() {}

    static GpuException fails(Kind kind, Runnable action) {
        GpuException failure = assertThrows(GpuException.class, action::run);
        if (failure.getKind() != kind) {
            throw new AssertionError("expected " + kind + ", got " + failure.getKind(), failure);
        }
        return failure;
    }

    /** The limit only keeps a failing test from hanging. */
    static void eventually(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(60);
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() < deadline, "it never came about that " + what);
            LockSupport.parkNanos(2_000_000);
        }
    }

    static void afterCollection(String what, BooleanSupplier condition) {
        eventually(what, () -> {
            System.gc();
            return condition.getAsBoolean();
        });
    }

    /** Work that is held has not finished, however long one looks. */
    static void staysPending(GpuFuture<?> future) {
        fails(Kind.TIMEOUT, () -> future.get(30, TimeUnit.MILLISECONDS));
        assertFalse(future.isDone());
    }
}
