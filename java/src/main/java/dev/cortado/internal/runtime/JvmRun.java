package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.internal.Failures;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Work that is running on the JVM. Within it, {@code GpuArray.array()} lends a copy that is written back after. */
public final class JvmRun {
    private static final ThreadLocal<@Nullable JvmRun> CURRENT = new ThreadLocal<>();

    /** Copies an array's contents, in the work's turn. */
    private final Function<DeviceArray, Object> reader;

    private final IdentityHashMap<DeviceArray, Loan> loans = new IdentityHashMap<>();

    private record Loan(Object lent, Object original) {}

    private JvmRun(Function<DeviceArray, Object> reader) {
        this.reader = reader;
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

    /** Returns the result of work that already has its turn on every array that it can name, or throws its failure. */
    static @Nullable Object runInTurn(Source source) {
        return new JvmRun(array -> requireNonNull(array.read(null, true))).run(source);
    }

    /** As {@link #runInTurn}, for work that has taken no turn. */
    static @Nullable Object runTakingTurns(Source source, Route route, long timeoutNanos) {
        if (CURRENT.get() != null) {
            // Work that other work submits shares its copies, as it would on the JVM.
            return call(source);
        }
        try (Reservation reservation = new Reservation(Captures.of(source), route, timeoutNanos)) {
            return new JvmRun(reservation::read).run(source);
        }
    }

    Object borrow(DeviceArray array) {
        return loans.computeIfAbsent(array, unused -> {
            Object contents = reader.apply(array);
            return new Loan(contents, PrimitiveArrays.copyOf(contents));
        }).lent();
    }

    private @Nullable Object run(Source source) {
        JvmRun outer = CURRENT.get();
        CURRENT.set(this);
        try {
            Object result = call(source);
            forEachChanged((array, contents) -> array.leaveDevice(PrimitiveArrays.copyOf(contents)));
            return result;
        } catch (RuntimeException | Error e) {
            GpuException failure = Failures.from(e);
            forEachChanged((array, contents) -> array.written(Doubt.of(Completion.failed(failure))));
            throw failure;
        } finally {
            CURRENT.set(outer);
        }
    }

    private static @Nullable Object call(Source source) {
        try {
            return source.runOnJvm();
        } catch (Throwable e) {
            throw Failures.thrownBy("work on the JVM", e);
        }
    }

    private void forEachChanged(BiConsumer<DeviceArray, Object> action) {
        loans.forEach((array, loan) -> {
            if (!Objects.deepEquals(loan.lent(), loan.original())) {
                action.accept(array, loan.lent());
            }
        });
    }
}
