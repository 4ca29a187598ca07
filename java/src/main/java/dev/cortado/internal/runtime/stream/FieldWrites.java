package dev.cortado.internal.runtime.stream;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Changes;
import dev.cortado.internal.compile.Place;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.schedule.Failure;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Stores what a submission wrote to fields and to arrays of objects, once it has succeeded. It follows that work on the
 * stream, since the new values are its result, and may have to be downloaded first.
 */
public final class FieldWrites extends StreamTask {
    public final boolean mayReturnKeptObject;

    private final List<Place> places;
    private final Completion workDone;

    /** Dropped once the writes are made. */
    private @Nullable Submission work;

    private volatile @Nullable Object result;

    /** The writes that a stream's later work must see. Fields are read at submit, so that waits for these. */
    public static final class Pending {
        private final Queue<FieldWrites> all = new ConcurrentLinkedQueue<>();

        public void add(FieldWrites writes) {
            all.add(writes);
            writes.completion.onDone(Action.of(Daemons.AT_ONCE, () -> all.remove(writes)));
        }

        /** Takes on those of a stream that this one is to wait for. */
        public void addAll(Pending other) {
            other.now().forEach(this::add);
        }

        public List<FieldWrites> now() {
            return all.isEmpty() ? List.of() : List.copyOf(all);
        }
    }

    public FieldWrites(Submission work, Call call) {
        super(work.stream);
        this.work = work;
        workDone = work.completion;
        places = call.writtenPlaces();
        mayReturnKeptObject = call.program().mayReturnKeptObject();
    }

    /** Returns whether a call has read something that this may change. */
    public boolean affects(Call call) {
        return call.readPlaces().stream().anyMatch(read -> places.stream().anyMatch(read::overlaps));
    }

    /** Returns what the work returned, once this has succeeded. */
    public @Nullable Object result() {
        return result;
    }

    /** Returns what ends with the work itself, and can be cancelled. */
    public Completion workDone() {
        return workDone;
    }

    @Override
    protected @Nullable Completion obstacle() {
        return Completion.unfinished(workDone);
    }

    @Override
    protected boolean tryRun() {
        return false;
    }

    @Override
    protected void runWaiting() {
        Submission done = requireNonNull(work);
        Failure reason = workDone.failure();
        try {
            if (reason == null) {
                result = ((Changes) requireNonNull(done.results.value(Completion::join))).commit();
                completion.profile = workDone.profile;
            }
        } catch (Failure.Inherited e) {
            reason = e.failure;
        } catch (OutOfMemoryError e) {
            reason = failureOf(e);
        }
        work = null;
        completion.end(reason);
    }
}
