package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.Failures;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Work that is running on the JVM. Within it, {@code GpuArray.array()} lends a copy that is written back after. */
public final class JvmRun {
    private static final ThreadLocal<@Nullable JvmRun> CURRENT = new ThreadLocal<>();

    /** Whether the work already has its turn on every array that it can name. */
    private final boolean inTurn;

    private final IdentityHashMap<DeviceArray, Loan> loans = new IdentityHashMap<>();

    private record Loan(Object lent, Object original) {}

    private JvmRun(boolean inTurn) {
        this.inTurn = inTurn;
    }

    static @Nullable JvmRun current() {
        return CURRENT.get();
    }

    /** Makes {@code action} part of the caller's run, if there is one, on threads that take turns with the caller. */
    public static <T> Consumer<T> sharedWith(Consumer<T> action) {
        JvmRun run = CURRENT.get();
        return run == null ? action : value -> {
            JvmRun outer = CURRENT.get();
            CURRENT.set(run);
            try {
                action.accept(value);
            } finally {
                CURRENT.set(outer);
            }
        };
    }

    /** Returns the work's result, or throws its failure and writes nothing back. */
    static @Nullable Object run(Source source, boolean inTurn) {
        JvmRun outer = CURRENT.get();
        JvmRun run = new JvmRun(inTurn);
        CURRENT.set(run);
        Object result;
        try {
            result = source.runOnJvm();
        } catch (Throwable e) {
            throw Failures.thrownBy("work on the JVM", e);
        } finally {
            CURRENT.set(outer);
        }
        run.loans.forEach(run::giveBack);
        return result;
    }

    Object borrow(DeviceArray array) {
        return loans.computeIfAbsent(array, unused -> {
            Object contents = inTurn ? array.read(null, true) : ArrayTasks.download(array, null).get();
            return new Loan(requireNonNull(contents), PrimitiveArrays.copyOf(contents));
        }).lent();
    }

    private void giveBack(DeviceArray array, Loan loan) {
        if (Objects.deepEquals(loan.lent(), loan.original())) {
            return;
        }
        if (inTurn) {
            array.leaveDevice(PrimitiveArrays.copyOf(loan.lent()));
        } else {
            ArrayTasks.overwrite(array, loan.lent());
        }
    }
}
