package dev.cortado.internal.runtime.memory;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Mirror;
import dev.cortado.internal.compile.Mirrors;
import dev.cortado.internal.compile.Selection.Range;
import dev.cortado.internal.runtime.memory.DeviceArray.Absent;
import dev.cortado.internal.runtime.memory.DeviceArray.OnDevice;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Task;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The device's side of a {@link Mirror}. For each section it knows whether the device has newer values than the heap,
 * and a hash of what the heap should hold, by which a change there is found with no second copy.
 */
public final class KeptArray {
    public final Mirror mirror;
    public final DeviceArray array;

    /** The stream whose executor has the memory. */
    public final Owner home;

    private final int ordinal;
    private final long[] sections;

    /** Guarded by this, as the twin is while it is copied. */
    private final long[] hashes;

    // Changed only with access to write, or under this monitor with access to read.
    private final BitSet newerOnDevice = new BitSet();
    private volatile @Nullable Completion lastWriter;
    private boolean hadEarlierWriter;

    /** How many writers have been called, and how many of those the heap has caught up with. */
    private final AtomicLong writers = new AtomicLong();
    private volatile long writersOnHeap;

    /** It has no memory yet. */
    public KeptArray(Mirror mirror, Owner home, int ordinal) {
        this.mirror = mirror;
        this.home = home;
        this.ordinal = ordinal;
        array = new DeviceArray(mirror.elements, mirror.bytes / mirror.elements.bytes(), null);
        array.usedOn(home, ordinal);
        sections = mirror.sections();
        hashes = new long[sections.length - 1];
    }

    public static KeptArray of(Mirror mirror) {
        return (KeptArray) requireNonNull(mirror.copy());
    }

    /** Called with the queue of {@code found} locked, for work on a device that is about to join it. */
    @SuppressWarnings("ReferenceEquality")
    public void admit(@Nullable Object found, int device, boolean mayWrite) {
        if (!mirror.data.isOnDevice() || found != array) {
            throw new KeptElsewhere(mirror.data);
        }
        if (device != ordinal) {
            throw new IllegalStateException(mirror + " is kept on another device");
        }
        if (mayWrite) {
            writers.incrementAndGet();
        }
    }

    /** Returns whether work may have written, or may yet write, something that the heap does not have. */
    public boolean mayBeNewer() {
        return writers.get() != writersOnHeap || array.writeSeenAt(Failure.now()) != null;
    }

    /** Notes work that has been issued, and writes a part. This is safe to repeat. */
    public void writtenBy(Completion work, Mirror.Part part) {
        Completion last = lastWriter;
        if (last != work) {
            hadEarlierWriter |= last != null && last.failure() == null;
            lastWriter = work;
        }
        newerOnDevice.set(sectionAt(part.offset()), sectionAt(part.offset() + part.bytes() - 1) + 1);
    }

    /** Has reads report that work, called at {@code time}, would have written the array and is not going to run. */
    public void skipped(Failure failure, long time) {
        writers.incrementAndGet();
        Task.of(array.queue, true, () -> array.skipped(failure, time)).schedule();
    }

    /** For a borrower: returns whether work that succeeded has left values that only the device has. */
    public synchronized boolean hasOnlyCopy() {
        Completion last = lastWriter;
        return !newerOnDevice.isEmpty() && (hadEarlierWriter || (last != null && last.failure() == null));
    }

    /** Throws if the heap's values in these ranges are not those that the device took or gave. */
    public synchronized void requireUnchanged(List<Range> ranges) {
        int version = Mirrors.version();
        if (!ranges.isEmpty() && !changed(mirror.onHost(), sectionsOf(ranges)).isEmpty()) {
            throw KeptElsewhere.orChanged(mirror.data, version, mirror + " was changed");
        }
    }

    /** Returns a task that copies to the heap what the device has written in these ranges. */
    public Task download(List<Range> ranges, boolean isForBorrower) {
        return new Step(isForBorrower) {
            private long writersAhead;

            @Override
            protected void admit() {
                if (!isForBorrower) {
                    KeptArray.of(mirror).admit(array, ordinal, false);
                }
                writersAhead = writers.get();
            }

            @Override
            protected boolean tryRun() {
                // Nearly all of a model is never written.
                return writersAhead == writersOnHeap && array.lastWrite() == null;
            }

            @Override
            void perform(DeviceArray values) {
                Write write = ranges.isEmpty() ? null : values.writeSeenAt(time);
                if (write == null) {
                    copyOut(ranges, writersAhead);
                } else {
                    failure = write.work.failure();
                }
            }
        };
    }

    private synchronized void copyOut(List<Range> ranges, long writersAhead) {
        BitSet stale = sectionsOf(ranges);
        stale.and(newerOnDevice);
        if (!stale.isEmpty()) {
            Object host = mirror.onHost();
            try {
                for (Range range : ranges) {
                    forRuns(stale, range, it -> buffer().download(it.start(), host, it.start(), it.bytes()));
                }
                mirror.store(host);
            } finally {
                // Whatever has arrived is not the application's doing.
                rehash(host, stale);
            }
            settle(ranges);
        }
        if (newerOnDevice.isEmpty()) {
            writersOnHeap = Math.max(writersOnHeap, writersAhead);
        }
    }

    /**
     * Returns a task, for a borrower, that gives the device the heap's values.
     *
     * @param ranges null for the sections that have changed
     * @param allocate gives the array its memory, unless it has some
     */
    public Task upload(@Nullable List<Range> ranges, Consumer<DeviceArray> allocate) {
        return new Step(true) {
            @Override
            void perform(DeviceArray values) {
                allocate.accept(values);
                copyIn(ranges);
            }

            @Override
            protected void onError(Throwable error) {
                super.onError(error);
                array.written(Write.poisoned(requireNonNull(failure)));
            }
        };
    }

    private synchronized void copyIn(@Nullable List<Range> given) {
        Object host = mirror.onHost();
        List<Range> all = List.of(new Range(0, mirror.bytes));
        List<Range> ranges = given == null ? all : given;
        BitSet touched = given == null ? changed(host, sectionsOf(all)) : sectionsOf(given);
        for (Range range : ranges) {
            forRuns(touched, range, it -> buffer().upload(it.start(), host, it.start(), it.bytes()));
        }
        rehash(host, touched);
        if (given != null) {
            settle(given);
        }
        if (all.equals(given)) {
            array.written(null);
            writersOnHeap = writers.get();
        }
    }

    /** Frees the memory once earlier work is done with it. */
    public void free() {
        Task.of(array.queue, true, () -> array.replace(Absent.CLOSED)).schedule();
    }

    private Allocation buffer() {
        return ((OnDevice) array.contents()).buffer();
    }

    /** Notes that the heap and the device agree in these ranges. */
    private void settle(List<Range> ranges) {
        for (Range range : ranges) {
            for (int at = sectionAt(range.start()); at < hashes.length && sections[at + 1] <= range.end(); at++) {
                newerOnDevice.set(at, newerOnDevice.get(at) && sections[at] < range.start());
            }
        }
        if (newerOnDevice.isEmpty()) {
            lastWriter = null;
            hadEarlierWriter = false;
        }
    }

    private BitSet changed(Object host, BitSet among) {
        BitSet changed = new BitSet();
        among.stream().filter(at -> hash(host, at) != hashes[at]).forEach(changed::set);
        return changed;
    }

    private void rehash(Object host, BitSet which) {
        which.stream().forEach(at -> hashes[at] = hash(host, at));
    }

    private long hash(Object host, int section) {
        return Transfers.hash(host, sections[section], sections[section + 1] - sections[section]);
    }

    private int sectionAt(long offset) {
        int found = Arrays.binarySearch(sections, offset);
        return Math.min(found >= 0 ? found : -found - 2, hashes.length - 1);
    }

    private BitSet sectionsOf(List<Range> ranges) {
        BitSet touched = new BitSet();
        ranges.forEach(range -> touched.set(sectionAt(range.start()), sectionAt(range.end() - 1) + 1));
        return touched;
    }

    /** Visits the parts of a range that lie in some sections, those of neighbouring sections as one. */
    private void forRuns(BitSet chosen, Range range, Consumer<Range> action) {
        int first = chosen.nextSetBit(sectionAt(range.start()));
        for (; first >= 0 && sections[first] < range.end(); first = chosen.nextSetBit(chosen.nextClearBit(first))) {
            long end = Math.min(sections[chosen.nextClearBit(first)], range.end());
            action.accept(new Range(Math.max(sections[first], range.start()), end));
        }
    }

    /** A copy, which a worker makes once the array's writers are done. */
    private abstract class Step extends Task {
        Step(boolean isAlone) {
            uses(array.queue, isAlone);
        }

        abstract void perform(DeviceArray values);

        @Override
        protected @Nullable Completion obstacle() {
            Completion writer = array.unfinishedWriter(time);
            return writer == null ? Completion.unfinished(lastWriter) : writer;
        }

        @Override
        protected boolean tryRun() {
            return false;
        }

        @Override
        protected void runWaiting() {
            if (completion.begin()) {
                perform(array);
            }
        }

        @Override
        protected void onError(Throwable error) {
            failure = home.failures().add(Failures.from(error));
        }
    }
}
