package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.internal.Failures;
import java.lang.reflect.Array;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Work that is running on the JVM. Within it, {@code GpuArray.array()} lends a copy that is written back after. */
public final class JvmRun {
    private static final ThreadLocal<@Nullable JvmRun> CURRENT = new ThreadLocal<>();

    /** Null if the work already has its turn on every array that it can name. */
    private final @Nullable Reservation reservation;

    private final IdentityHashMap<DeviceArray, Loan> loans = new IdentityHashMap<>();

    /** What the work was thrown for not getting an array's turn. */
    private @Nullable Throwable missedTurn;

    /** {@code lent} is the work's copy, and {@code original} what the array held when the work last had its turn. */
    private record Loan(Object lent, Object original, boolean hasTurn) {
        static Loan of(Object lent) {
            return new Loan(lent, PrimitiveArrays.copyOf(lent), true);
        }

        boolean isChanged() {
            return !Objects.deepEquals(lent, original);
        }
    }

    private JvmRun(@Nullable Reservation reservation) {
        this.reservation = reservation;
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
        return new JvmRun(null).run(source);
    }

    /** As {@link #runInTurn}, for work that has taken no turn. */
    static @Nullable Object runTakingTurns(Source source, Route route, long timeoutNanos) {
        stepAside();
        Reservation reservation = new Reservation(route, timeoutNanos);
        try {
            reservation.claimAll(Captures.of(source));
            return new JvmRun(reservation).run(source);
        } finally {
            reservation.release();
        }
    }

    /** Gives back the arrays of this thread's run, if it has one, since what that submits may need them. */
    static void stepAside() {
        JvmRun run = CURRENT.get();
        if (run != null && run.reservation != null) {
            run.giveBack();
            run.loans.replaceAll((array, loan) -> new Loan(loan.lent, loan.original, false));
            run.reservation.release();
        }
    }

    Object borrow(DeviceArray array) {
        Loan loan = loans.get(array);
        if (loan == null || !loan.hasTurn) {
            loan = loan == null ? Loan.of(read(array)) : renew(loan, read(array));
            loans.put(array, loan);
        }
        return loan.lent;
    }

    /** The work may still have its copy in a variable, so that stays the copy. */
    private static Loan renew(Loan loan, Object contents) {
        if (!loan.isChanged()) {
            System.arraycopy(contents, 0, loan.lent, 0, Array.getLength(contents));
        } else if (!Objects.deepEquals(contents, loan.original)) {
            throw new IllegalStateException("the work wrote to an outdated copy of a GpuArray;"
                    + " call array() again after submitting other work");
        }
        return new Loan(loan.lent, contents, true);
    }

    private Object read(DeviceArray array) {
        if (reservation == null) {
            return requireNonNull(array.read(null, true));
        }
        try {
            return reservation.read(array);
        } catch (RuntimeException e) {
            missedTurn = e == array.failure() ? null : e;
            throw e;
        }
    }

    private @Nullable Object run(Source source) {
        JvmRun outer = CURRENT.get();
        CURRENT.set(this);
        try {
            Object result = source.runOnJvm();
            giveBack();
            return result;
        } catch (Throwable e) {
            GpuException failure = Failures.thrownBy("work on the JVM", e);
            // Work that missed a turn has written only to its copies, and can be tried again.
            if (e != missedTurn) {
                changed().forEach(array -> array.written(Doubt.of(Completion.failed(failure))));
            }
            throw failure;
        } finally {
            CURRENT.set(outer);
        }
    }

    private void giveBack() {
        for (DeviceArray array : List.copyOf(loans.keySet())) {
            Loan loan = requireNonNull(loans.get(array));
            if (!loan.hasTurn && loan.isChanged()) {
                borrow(array);
            }
        }
        for (DeviceArray array : changed()) {
            Object lent = borrow(array);
            Object snapshot = PrimitiveArrays.copyOf(lent);
            array.leaveDevice(snapshot);
            // Nothing writes to an array's snapshot.
            loans.put(array, new Loan(lent, snapshot, true));
        }
    }

    private List<DeviceArray> changed() {
        return loans.entrySet().stream()
                .filter(entry -> entry.getValue().hasTurn && entry.getValue().isChanged())
                .map(Map.Entry::getKey)
                .toList();
    }
}
