package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.internal.Log;
import dev.cortado.internal.compile.KeptData;
import dev.cortado.internal.compile.Layout;
import dev.cortado.internal.compile.LayoutBuilder;
import dev.cortado.internal.compile.Mirror;
import dev.cortado.internal.compile.MirrorUse;
import dev.cortado.internal.compile.Mirrors;
import dev.cortado.internal.compile.Selection;
import dev.cortado.internal.compile.Selection.Range;
import dev.cortado.internal.runtime.fallback.JvmRun;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.memory.KeptArray;
import dev.cortado.internal.runtime.memory.KeptElsewhere;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Task;
import dev.cortado.internal.runtime.schedule.Waiter;
import dev.cortado.internal.runtime.schedule.Watchdog;
import dev.cortado.internal.runtime.stream.Reclaimer;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One thread's sole use of some kept data. All that is done to such data other than running kernels on it and reading
 * it back is done under a loan: the first upload, {@code write}, work that needs it on the heap, and closing.
 *
 * <p>Once data is lent, no new work can join its queues, and the borrower's own copies queue behind the work that has.
 * Another thread's call finds that out as it tries to join, waits for the loan to end, and is made again. A loan is
 * taken all at once, so loans cannot wait for each other unless they nest.
 */
final class Loan implements AutoCloseable {
    private static final ThreadLocal<@Nullable Loan> INNERMOST = new ThreadLocal<>();

    /** Guarded by {@link Residency#LOCK}. */
    private static final Map<KeptData, Loan> OUTSTANDING = new HashMap<>();

    private final @Nullable Loan outer = INNERMOST.get();
    private final Set<KeptData> lent = new LinkedHashSet<>();
    private final Completion ended = new Completion();

    /** What has been brought back for the borrower to write. */
    private final Set<KeptData> mayChange = new LinkedHashSet<>();

    /** The waits for the work that the borrower has submitted meanwhile, which may be using the heap's values. */
    private final List<Runnable> submitted = new ArrayList<>();

    private Loan() {}

    /** Waits for other threads' loans, and leaves out what is released or lent to this thread already. */
    static Loan take(Collection<KeptData> wanted, long timeoutNanos) {
        Native.requireStack();
        JvmRun.releaseArrays();
        Loan loan = new Loan();
        while (true) {
            KeptData away;
            synchronized (Residency.LOCK) {
                List<KeptData> mine = wanted.stream().filter(KeptData::isKeptHere).toList();
                away = mine.stream().filter(OUTSTANDING::containsKey).findFirst().orElse(null);
                if (away == null) {
                    mine.forEach(loan::add);
                    INNERMOST.set(loan);
                    return loan;
                }
            }
            awaitReturn(away, timeoutNanos);
        }
    }

    private void add(KeptData data) {
        OUTSTANDING.put(data, this);
        lent.add(data);
        data.lendTo(Thread.currentThread());
    }

    static void awaitReturn(@Nullable KeptData data, long timeoutNanos) {
        Loan other;
        synchronized (Residency.LOCK) {
            other = OUTSTANDING.get(data);
        }
        if (other != null) {
            Waiter.within(timeoutNanos).await(other.ended);
        }
    }

    static boolean isHeldHere() {
        return INNERMOST.get() != null;
    }

    /** Has this thread's loans last until some work is done. */
    static void outlast(Completion work, Watchdog watchdog) {
        for (Loan loan = Mirrors.isEmpty() ? null : INNERMOST.get(); loan != null; loan = loan.outer) {
            loan.submitted.add(() -> watchdog.awaitWhileMoving(work));
        }
    }

    /** Makes a call again, once the data that it has found elsewhere is where it needs it. */
    static <T> T retry(KeptElsewhere first, Engine engine, Supplier<T> call) {
        long timeoutNanos = engine.watchdog.timeoutNanos;
        for (KeptElsewhere obstacle = first; ; ) {
            try {
                MirrorUse use = obstacle.use;
                if (use == null) {
                    awaitReturn(obstacle.away, timeoutNanos);
                } else if (!join(use.group(), timeoutNanos)) {
                    engine.noteDetour(use.neededOnHeap.iterator().next());
                    return onHeap(use.neededOnHeap, use.writtenOnHeap, data -> true, timeoutNanos, call);
                }
                return call.get();
            } catch (KeptElsewhere next) {
                obstacle = next;
            }
        }
    }

    /**
     * Runs {@code work} with the current values of {@code used} on the heap, and then gives the device what has changed
     * in {@code written}. Data whose values cannot be had is passed over unless it {@code isNeeded}: then its failure
     * is thrown as inherited.
     */
    static <T> T onHeap(Collection<KeptData> used, Collection<KeptData> written, Predicate<KeptData> isNeeded,
            long timeoutNanos, Supplier<T> work) {
        try (Loan loan = take(used, timeoutNanos)) {
            loan.bringBack(Set.copyOf(written), isNeeded);
            try {
                return work.get();
            } finally {
                loan.takeChanges();
            }
        }
    }

    /** Makes one device array of several, for good. Returns false if their residencies do not allow that. */
    private static boolean join(MirrorUse.@Nullable Group group, long timeoutNanos) {
        if (group == null || group.members().stream().map(Residency::keeping).distinct().count() > 1) {
            return false;
        }
        try (Loan loan = take(group.members(), timeoutNanos)) {
            if (loan.lent.equals(group.members())) {
                loan.bringBack(group.members(), data -> true);
                loan.replaceOrDrop(group.members(), () -> LayoutBuilder.joining(group));
            }
            return true;
        }
    }

    Set<KeptData> lent() {
        return lent;
    }

    private void bringBack(Set<KeptData> written, Predicate<KeptData> isNeeded) {
        for (KeptData data : lent) {
            // Looking for changes reads all the data, which work that reads a few rows should not pay for.
            if (!written.contains(data) && data.mirrors.stream().noneMatch(it -> KeptArray.of(it).mayBeNewer())) {
                continue;
            }
            try {
                Residency.requireUnchanged(Selection.of(List.of(data)));
                data.mirrors.forEach(mirror -> download(mirror, List.of(new Range(0, mirror.bytes))));
                if (written.contains(data)) {
                    mayChange.add(data);
                }
            } catch (RuntimeException e) {
                if (isNeeded.test(data)) {
                    throw e;
                }
            }
        }
    }

    private void takeChanges() {
        submitted.forEach(Runnable::run);
        for (KeptData data : mayChange) {
            if (Residency.keeping(data).isEmpty()) {
                continue;
            } else if (!data.hasItsShape()) {
                replaceOrDrop(List.of(data), () -> LayoutBuilder.again(data));
                continue;
            }
            for (Mirror mirror : data.mirrors) {
                try {
                    upload(mirror, null);
                } catch (Failure.Inherited e) {
                    // The array reports it to its next reader.
                }
            }
        }
    }

    /** Waits. Throws a failure as inherited. */
    void download(Mirror mirror, List<Range> ranges) {
        KeptArray kept = KeptArray.of(mirror);
        run(kept, kept.download(ranges, true));
    }

    /** As {@link #download}. {@code ranges} is null for what has changed. */
    void upload(Mirror mirror, @Nullable List<Range> ranges) {
        KeptArray kept = KeptArray.of(mirror);
        Route home = (Route) kept.home;
        run(kept, kept.upload(ranges, array -> Reclaimer.makeResident(array, home.stream(), false)));
    }

    private static void run(KeptArray kept, Task copy) {
        copy.schedule();
        if (!kept.home.watchdog().awaitWhileMoving(copy.completion)) {
            copy.completion.cancel();
            throw new Failure.Inherited(new Failure(Watchdog.stillStuck()));
        }
        Failure failure = copy.completion.failure();
        if (failure != null) {
            throw new Failure.Inherited(failure);
        }
    }

    /**
     * Has some residencies keep a new layout in place of {@code old}, whose values are on the heap, and uploads it. If
     * that throws, they keep neither.
     */
    void replace(Collection<KeptData> old, Supplier<List<Residency>> keepers, Supplier<Layout> layOut) {
        List<Residency> owners;
        Layout layout;
        synchronized (Residency.LOCK) {
            owners = keepers.get();
            owners.forEach(owner -> owner.data.removeAll(old));
            if (owners.isEmpty()) {
                return;
            }
            layout = layOut.get();
            owners.get(0).requireRoomFor(layout);
            layout.holdArenas();
            layout.own.forEach(data -> data.mirrors.forEach(owners.get(0)::attach));
            layout.own.forEach(this::add);
            owners.forEach(owner -> owner.data.addAll(layout.own));
            owners.forEach(owner -> owner.data.addAll(layout.shared));
            Mirrors.publish(layout);
        }
        old.forEach(Loan::free);
        try {
            layout.own.forEach(this::uploadWhole);
        } catch (RuntimeException | Error e) {
            owners.forEach(owner -> layout.own.forEach(owner.data::remove));
            throw e;
        }
    }

    /** The call that has led to this can go on with the heap's values. */
    private void replaceOrDrop(Collection<KeptData> old, Supplier<Layout> layOut) {
        KeptData first = old.iterator().next();
        try {
            replace(old, () -> Residency.keeping(first), layOut);
        } catch (GpuException | Failure.Inherited e) {
            GpuException reason = e instanceof Failure.Inherited it ? it.failure.deliver() : (GpuException) e;
            Log.LOGGER.log(Level.WARNING, first + " is no longer kept on the device: " + reason.getMessage());
        }
    }

    /** Moves data that has been brought back to the memory of another executor. */
    void rehome(KeptData data, Residency heir) {
        free(data);
        data.mirrors.forEach(heir::attach);
        uploadWhole(data);
    }

    private void uploadWhole(KeptData data) {
        data.mirrors.forEach(mirror -> upload(mirror, List.of(new Range(0, mirror.bytes))));
    }

    private static void free(KeptData data) {
        data.mirrors.stream().map(Mirror::copy).filter(Objects::nonNull).forEach(it -> ((KeptArray) it).free());
    }

    /** Releases what no residency keeps any more, and gives the rest back to the device. */
    @Override
    public void close() {
        try {
            synchronized (Residency.LOCK) {
                for (KeptData data : lent) {
                    if (Residency.keeping(data).isEmpty()) {
                        free(data);
                        data.release();
                    }
                    OUTSTANDING.remove(data);
                    data.lendTo(null);
                }
                Mirrors.removeReleased();
            }
        } finally {
            if (outer == null) {
                INNERMOST.remove();
            } else {
                INNERMOST.set(outer);
            }
            ended.end(null);
        }
    }
}
