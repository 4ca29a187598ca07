package dev.cortado.internal.runtime.fallback;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.DeviceArray.Snapshot;
import dev.cortado.internal.runtime.memory.Owner;
import dev.cortado.internal.runtime.memory.Write;
import dev.cortado.internal.runtime.schedule.Failure;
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

    private final Reservation reservation;
    private final IdentityHashMap<DeviceArray, Loan> loans = new IdentityHashMap<>();

    /** What the work was thrown because it could not have an array, and any failure of other work behind that. */
    private @Nullable RuntimeException denial;

    private @Nullable Failure inherited;

    /** {@code lent} is the work's copy, and {@code original} what the array held when the work last had it reserved. */
    private record Loan(Object lent, Object original, boolean isReserved) {
        static Loan of(Object lent) {
            return new Loan(lent, Primitive.copyOf(lent), true);
        }

        boolean isChanged() {
            return !Objects.deepEquals(lent, original);
        }
    }

    private JvmRun(Reservation reservation) {
        this.reservation = reservation;
    }

    public static @Nullable JvmRun current() {
        return CURRENT.get();
    }

    /** Makes {@code action} part of the caller's run, if it has one, on threads that run only while it waits. */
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

    /**
     * Runs work on the calling thread, so that the fields it reads are those of the moment it was submitted. Returns
     * its value, or throws its failure as {@link Failure.Inherited}.
     */
    public static @Nullable Object run(Source source, Owner owner) {
        releaseArrays();
        Reservation reservation = new Reservation(owner);
        try {
            reservation.claim(Captures.of(source).stream().filter(DeviceArray::isOpen).toList());
            return new JvmRun(reservation).run(source, owner.failures());
        } finally {
            reservation.release();
        }
    }

    /** Gives back the arrays of this thread's run, if it has one, since what that submits may need them. */
    public static void releaseArrays() {
        JvmRun run = CURRENT.get();
        if (run != null) {
            run.giveBack();
            run.loans.replaceAll((array, loan) -> new Loan(loan.lent, loan.original, false));
            run.reservation.release();
        }
    }

    public Object borrow(DeviceArray array) {
        Loan loan = loans.get(array);
        if (loan == null || !loan.isReserved) {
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
        try {
            return reservation.read(array);
        } catch (Failure.Inherited e) {
            inherited = e.failure;
            denial = e.failure.exception();
        } catch (RuntimeException e) {
            inherited = null;
            denial = e;
        }
        throw denial;
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable Object run(Source source, Failure.Unretrieved log) {
        JvmRun outer = CURRENT.get();
        CURRENT.set(this);
        try {
            Object result = source.runOnJvm();
            giveBack();
            return result;
        } catch (Throwable e) {
            Failure cause = e == denial ? inherited : null;
            Failure failure = cause == null ? log.add(Failures.thrownBy("work on the JVM", e)) : cause;
            if (e == denial) {
                // The work has written only to its copies, and can be tried again.
                Captures.reportSkipped(source::compileInAnyMode, source.roots(), failure);
            } else {
                changed().forEach(array -> array.resolve().written(Write.poisoned(failure)));
            }
            throw new Failure.Inherited(failure);
        } finally {
            CURRENT.set(outer);
        }
    }

    private void giveBack() {
        for (DeviceArray array : List.copyOf(loans.keySet())) {
            Loan loan = requireNonNull(loans.get(array));
            if (!loan.isReserved && loan.isChanged()) {
                borrow(array);
            }
        }
        for (DeviceArray array : changed()) {
            Object lent = borrow(array);
            Object snapshot = Primitive.copyOf(lent);
            array.resolve().replace(new Snapshot(snapshot));
            // Nothing writes to an array's snapshot.
            loans.put(array, new Loan(lent, snapshot, true));
        }
    }

    private List<DeviceArray> changed() {
        return loans.entrySet().stream()
                .filter(entry -> entry.getValue().isReserved && entry.getValue().isChanged())
                .map(Map.Entry::getKey)
                .toList();
    }
}
