package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuFuture;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Log;
import dev.cortado.internal.compile.KeptData;
import dev.cortado.internal.compile.Layout;
import dev.cortado.internal.compile.LayoutBuilder;
import dev.cortado.internal.compile.Mirror;
import dev.cortado.internal.compile.Mirrors;
import dev.cortado.internal.compile.Selection;
import dev.cortado.internal.runtime.fallback.JvmRun;
import dev.cortado.internal.runtime.memory.KeptArray;
import dev.cortado.internal.runtime.memory.KeptElsewhere;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Cleanup;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Task;
import dev.cortado.internal.runtime.schedule.Waiter;
import dev.cortado.internal.runtime.stream.Device;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The state behind a {@code GpuResidency}. Several may keep the same data, which stays until the last has closed. */
public final class Residency {
    /** Guards which data is kept, by which residency, and to whom it is lent. Its holder waits for nothing. */
    static final Object LOCK = new Object();

    private static final List<Residency> OPEN = new CopyOnWriteArrayList<>();

    final Set<KeptData> data = Collections.synchronizedSet(new LinkedHashSet<>());

    private final Engine engine;
    private final Completion closed = new Completion();
    private final Runnable closer = this::closeWithExecutor;

    /** What went wrong when something other than the application closed it. */
    private volatile @Nullable RuntimeException untold;

    private Residency(Engine engine) {
        this.engine = engine;
    }

    /** See {@code GpuExecutor.keep}. */
    public static Residency keep(Engine engine, List<?> roots) {
        Residency residency = new Residency(engine);
        Device device = engine.device;
        if (device == null) {
            return residency;
        }
        // The stream's earlier work may still be writing the data.
        engine.defaultRoute().prepareToQueue();
        engine.defaultRoute().synchronize();
        try (Loan loan = Loan.take(List.of(), engine.watchdog.timeoutNanos)) {
            try {
                device.whileOpen(() -> OPEN.add(residency) && device.closing.add(residency.closer));
                loan.replace(List.of(), () -> List.of(residency), () -> LayoutBuilder.of(roots));
            } catch (RuntimeException | Error e) {
                residency.release(true);
                if (e instanceof Failure.Inherited inherited) {
                    throw inherited.failure.deliver();
                }
                throw e;
            }
        }
        return residency;
    }

    /** Returns the open residencies that keep some data. */
    static List<Residency> keeping(KeptData some) {
        return OPEN.stream().filter(residency -> residency.data.contains(some)).toList();
    }

    void requireRoomFor(Layout layout) {
        long bytes = layout.own.stream().mapToLong(KeptData::bytes).sum();
        long limit = requireNonNull(engine.device).context.memoryLimit;
        if (bytes > limit) {
            throw Failures.of(Kind.OUT_OF_MEMORY,
                    "the data to keep has " + bytes + " bytes, and the executor may use " + limit + " of the device");
        }
    }

    /** Gives a mirror a device array of this executor's, with no memory yet. */
    void attach(Mirror mirror) {
        Route home = engine.defaultRoute();
        mirror.attach(new KeptArray(mirror, home, home.stream().ordinal()));
    }

    public long bytes() {
        return all().stream().mapToLong(KeptData::bytes).sum();
    }

    List<KeptData> all() {
        return List.copyOf(data);
    }

    /** Throws if any of a selection has been changed on the heap. */
    static void requireUnchanged(Selection selection) {
        for (KeptData some : selection.data()) {
            int version = Mirrors.version();
            if (!some.hasItsShape()) {
                throw KeptElsewhere.orChanged(some, version, "a row or an object of " + some + " was replaced");
            }
            some.mirrors.forEach(mirror -> KeptArray.of(mirror).requireUnchanged(selection.ranges(mirror)));
        }
    }

    /** Copies back a part, or everything if that is null. */
    public GpuFuture<Void> toHost(@Nullable Object part) {
        Route route = engine.defaultRoute();
        requireOpen();
        if (engine.device == null) {
            return new BasicFuture<>(route, Completion.ended(route.fallsBack() ? null : engine.failForNoDevice()));
        }
        return new BasicFuture<>(route, download(() -> select(part), engine));
    }

    /** Brings up to date all that a result is or leads to. Throws a failure as inherited. */
    static void bringBack(@Nullable Object result, Engine engine, Waiter waiter) {
        if (result != null) {
            waiter.requireOrInherit(download(() -> writtenPartOf(Selection.reachedFrom(List.of(result))), engine));
        }
    }

    /** A result may lead to a whole model, whose weights are not to be read through for changes. */
    private static Selection writtenPartOf(Selection selection) {
        selection.retain(mirror -> KeptArray.of(mirror).mayBeNewer());
        return selection;
    }

    /** Returns what ends when the heap has what the work called so far writes to a selection. */
    static Completion download(Supplier<Selection> selector, Engine engine) {
        JvmRun.releaseArrays();
        while (true) {
            try {
                return download(selector.get());
            } catch (KeptElsewhere e) {
                Loan.awaitReturn(e.away, engine.watchdog.timeoutNanos);
            }
        }
    }

    private static Completion download(Selection selection) {
        selection.data().removeIf(some -> !some.isKeptHere());
        requireUnchanged(selection);
        List<Completion> copies = new ArrayList<>();
        for (KeptData some : selection.data()) {
            for (Mirror mirror : some.mirrors) {
                Task copy = KeptArray.of(mirror).download(selection.ranges(mirror), false);
                copy.schedule();
                copies.add(copy.completion);
            }
        }
        Completion all = new Completion();
        all.begin();
        AtomicInteger left = new AtomicInteger(copies.size() + 1);
        Runnable arrive = () -> {
            if (left.decrementAndGet() == 0) {
                all.end(copies.stream().map(Completion::failure).filter(Objects::nonNull).findFirst().orElse(null));
            }
        };
        copies.forEach(copy -> copy.onDone(Action.of(Daemons.AT_ONCE, arrive)));
        arrive.run();
        return all;
    }

    /** See {@code GpuResidency.write}. */
    public void write(Object part) {
        requireOpen();
        while (engine.device != null) {
            Selection selection = select(part);
            try (Loan loan = Loan.take(selection.data(), engine.watchdog.timeoutNanos)) {
                // Another thread may have laid it out anew meanwhile.
                if (selection.data().stream().noneMatch(KeptData::isReleased)) {
                    List.copyOf(loan.lent()).forEach(some -> write(loan, some, selection));
                    return;
                }
            } catch (Failure.Inherited e) {
                throw e.failure.deliver();
            }
        }
    }

    private static void write(Loan loan, KeptData some, Selection selection) {
        if (some.hasItsShape()) {
            some.mirrors.stream()
                    .filter(mirror -> !selection.ranges(mirror).isEmpty())
                    .forEach(mirror -> loan.upload(mirror, selection.ranges(mirror)));
        } else {
            some.mirrors.forEach(mirror -> loan.download(mirror, selection.rest(mirror)));
            loan.replace(List.of(some), () -> keeping(some), () -> LayoutBuilder.again(some));
        }
    }

    private Selection select(@Nullable Object part) {
        requireOpen();
        if (part == null) {
            return Selection.of(all());
        }
        Selection selection = Selection.reachedFrom(List.of(part));
        selection.data().removeIf(some -> !data.contains(some));
        if (selection.data().isEmpty() && selection.hasFoundData() && !Loan.isHeldHere()) {
            throw new IllegalArgumentException(
                    "this GpuResidency keeps nothing that the " + part.getClass().getSimpleName() + " is or leads to");
        }
        return selection;
    }

    private void requireOpen() {
        if (closed.isDone()) {
            throw new IllegalStateException("the GpuResidency is closed");
        }
    }

    /** See {@code GpuResidency.close}. */
    public void close() {
        RuntimeException problem = closed.isDone() ? untold : release(true);
        untold = null;
        if (problem != null) {
            throw problem;
        }
    }

    /** Closes it, with a warning, if {@code user} becomes unreachable first. */
    public void closeAfter(Object user) {
        if (engine.device != null) {
            Cleanup.watchUntil(closed, user, () -> {
                if (!closed.isDone()) {
                    Log.LOGGER.log(Level.WARNING, "GpuResidency closed by cleaner; prefer try-with-resources");
                    closeUnasked("the cleaner closed it");
                }
            });
        }
    }

    private void closeWithExecutor() {
        closeUnasked("its executor closed");
    }

    private void closeUnasked(String occasion) {
        boolean wasInterrupted = Thread.interrupted();
        try {
            untold = closed.isDone() ? untold : release(true);
        } catch (GpuException lentForTooLong) {
            // A borrower has its values on the heap, and releases them as its loan ends.
            untold = release(false);
        } finally {
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
        if (untold != null) {
            Log.LOGGER.log(Level.WARNING, "a GpuResidency could not write all back when " + occasion, untold);
        }
    }

    /** Writes back all that can be. Returns the first problem, with the others suppressed. */
    private @Nullable RuntimeException release(boolean waitsForLoans) {
        List<RuntimeException> problems = new ArrayList<>();
        Predicate<KeptData> isWanted = waitsForLoans ? KeptData::isKeptHere : KeptData::isOnDevice;
        for (boolean isDone = false; !isDone; ) {
            try (Loan loan = Loan.take(all().stream().filter(isWanted).toList(), engine.watchdog.timeoutNanos)) {
                // Another thread may have laid some out anew meanwhile.
                isDone = all().stream().noneMatch(isWanted);
                if (isDone) {
                    loan.lent().forEach(some -> LastCopy.make(some, loan, problems));
                    forget();
                    loan.lent().forEach(some -> handOver(some, loan));
                }
            }
        }
        problems.stream().skip(1).forEach(other -> problems.get(0).addSuppressed(other));
        return problems.isEmpty() ? null : problems.get(0);
    }

    /** What only other executors' residencies keep must not hold this one's memory. */
    private void handOver(KeptData some, Loan loan) {
        List<Residency> heirs = keeping(some);
        boolean isOurs = some.mirrors.stream().anyMatch(it -> KeptArray.of(it).home == engine.defaultRoute());
        if (isOurs && !heirs.isEmpty() && heirs.stream().noneMatch(heir -> heir.engine == engine)) {
            try {
                loan.rehome(some, heirs.get(0));
            } catch (Failure.Inherited e) {
                heirs.forEach(heir -> heir.data.remove(some));
                Log.LOGGER.log(Level.WARNING, some + " is no longer kept on the device", e.failure.deliver());
            }
        }
    }

    private void forget() {
        synchronized (LOCK) {
            OPEN.remove(this);
            data.clear();
        }
        if (engine.device != null) {
            engine.device.closing.remove(closer);
        }
        closed.end(null);
    }
}
