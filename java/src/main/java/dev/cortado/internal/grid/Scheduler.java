package dev.cortado.internal.grid;

import dev.cortado.internal.grid.Lane.State;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Runs the threads of a grid one at a time, in a fixed order: block by block, and between two barriers warp by warp.
 * The device ranks faults in the same order.
 *
 * <p>A lane that must wait keeps its Java thread for its stack, and hands the turn on. A grid that never waits
 * therefore runs wholly on the caller's thread. Whoever has the turn owns every field here.
 */
public final class Scheduler {
    private static final Executor CARRIERS =
            new ThreadPoolExecutor(0, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, new SynchronousQueue<>(), task -> {
                Thread thread = new Thread(task, "gpu-grid-lane");
                thread.setDaemon(true);
                return thread;
            });

    private final long blocks;
    private final Lane[] lanes;
    private final Consumer<Lane> body;
    private final List<Object> shared = new ArrayList<>();
    private final Semaphore finished = new Semaphore(0);
    private final @Nullable Object[] offers = new Object[Lane.WARP];
    private long block;
    /** The first lane of the warp that is running. */
    private int warp;
    /** The lanes of that warp before this one cannot go on. */
    private int cursor;

    private @Nullable Throwable failure;

    /** Unwinds a waiting lane once another has failed. */
    private static final class Abandoned extends Error {
        private static final long serialVersionUID = 1;

        Abandoned() {
            super(null, null, false, false);
        }
    }

    private Scheduler(long blocks, int threads, Consumer<Lane> body) {
        this.blocks = blocks;
        this.lanes = new Lane[threads];
        this.body = body;
        startBlock();
    }

    /** Runs every lane, or throws what the first to fail does. */
    public static void run(long blocks, int threads, Consumer<Lane> body) {
        Scheduler scheduler = new Scheduler(blocks, threads, body);
        scheduler.carry(scheduler.lanes[0]);
        scheduler.finished.acquireUninterruptibly();
        if (scheduler.failure != null) {
            Scheduler.<RuntimeException>rethrow(scheduler.failure);
        }
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable> void rethrow(Throwable failure) throws T {
        throw (T) failure;
    }

    static Lane alone() {
        return new Scheduler(1, 1, lane -> {}).lanes[0];
    }

    /** Runs lanes that have not begun, until the turn goes to one that has a thread already. */
    private void carry(Lane first) {
        Lane lane = first;
        while (lane != null && lane.state == State.NEW) {
            lane.state = State.READY;
            try {
                body.accept(lane);
            } catch (Throwable thrown) {
                failure = failure == null ? thrown : failure;
            }
            lane.state = State.FINISHED;
            lane = next();
        }
        (lane == null ? finished : lane.turn).release();
    }

    /** Lets others run until those that {@code lane} waits for have arrived. */
    void await(Lane lane, State place) {
        lane.state = place;
        Lane next = failure == null ? next() : lane;
        if (next != null && next != lane) {
            if (next.state == State.NEW) {
                CARRIERS.execute(() -> carry(next));
            } else {
                next.turn.release();
            }
            lane.turn.acquireUninterruptibly();
        }
        if (failure != null) {
            throw new Abandoned();
        }
    }

    /** Returns what the lanes brought to the operation that the running warp has just completed. */
    @Nullable Object[] offers() {
        return offers;
    }

    /** Returns the lane whose turn it is, or null when none is left. */
    private @Nullable Lane next() {
        while (failure == null) {
            int end = Math.min(warp + Lane.WARP, lanes.length);
            for (; cursor < end; cursor++) {
                if (lanes[cursor].state == State.NEW || lanes[cursor].state == State.READY) {
                    return lanes[cursor];
                }
            }
            if (!completeWarpOperation(end)) {
                warp = end < lanes.length ? end : 0;
                if (warp == 0 && !release(0, lanes.length, State.AT_BARRIER)) {
                    if (++block == blocks) {
                        return null;
                    }
                    startBlock();
                }
            }
            cursor = warp;
        }
        for (Lane lane : lanes) {
            if (lane.state != State.NEW && lane.state != State.FINISHED) {
                return lane;
            }
        }
        return null;
    }

    private void startBlock() {
        shared.clear();
        for (int at = 0; at < lanes.length; at++) {
            lanes[at] = new Lane(this, block, at);
        }
    }

    private boolean completeWarpOperation(int end) {
        if (!release(warp, end, State.AT_WARP)) {
            return false;
        }
        Class<?> kind = null;
        for (int at = 0; at < Lane.WARP; at++) {
            State state = warp + at < end ? lanes[warp + at].state : State.FINISHED;
            Object offer = state == State.READY ? lanes[warp + at].offer : null;
            if (state == State.AT_BARRIER || (offer != null && kind != null && offer.getClass() != kind)) {
                failure = new IllegalStateException("divergent warp operation: the lanes wait at different calls");
            }
            kind = offer == null ? kind : offer.getClass();
            offers[at] = offer;
        }
        return true;
    }

    /** Readies the lanes of a range that wait at {@code place}, and returns whether there were any. */
    private boolean release(int from, int to, State place) {
        boolean any = false;
        for (int at = from; at < to; at++) {
            if (lanes[at].state == place) {
                lanes[at].state = State.READY;
                any = true;
            }
        }
        return any;
    }

    /** Returns the block's shared array of this number, which the first lane to ask creates. */
    <T> T shared(int number, Class<T> type, int size, IntFunction<T> create) {
        if (number == shared.size()) {
            shared.add(create.apply(size));
        }
        Object array = shared.get(number);
        if (!type.isInstance(array) || Array.getLength(array) != size) {
            throw new IllegalStateException("the threads of a block must allocate the same shared arrays, in order");
        }
        return type.cast(array);
    }
}
