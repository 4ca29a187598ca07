package dev.cortado.agent.internal;

import dev.cortado.internal.compile.Call;
import dev.cortado.internal.runtime.Engine;
import dev.cortado.internal.runtime.Route;
import dev.cortado.internal.runtime.fallback.Source;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Runs calls on an open device, each on a stream of its own, so that threads do not wait for each other. */
final class Streams {
    /** Beyond the time that the CPU would have taken. */
    private static final long STUCK_NANOS = TimeUnit.SECONDS.toNanos(60);

    private final Engine engine;
    private final Scratch scratch = new Scratch();
    private final HeapRoom room = new HeapRoom(HeapRoom::freeBytes);
    private final Deque<Route> idle = new ConcurrentLinkedDeque<>();

    Streams(Engine engine) {
        this.engine = engine;
        idle.add(engine.defaultRoute());
    }

    /** Returns what {@link Commit#make} does. If it throws, nothing has been written. */
    Object run(Call call, double cpuNanos) {
        long bytes = HeapRoom.neededBy(call);
        room.reserve(bytes);
        StagedArray[] staged;
        @Nullable Object[] result;
        try {
            staged = StagedArray.stage(call, scratch);
            result = Background.inPlaceOfCaller(() -> onDevice(call, (long) (STUCK_NANOS + cpuNanos)));
        } finally {
            // By now the copies count against the free heap itself.
            room.release(bytes);
        }
        Object outcome = Commit.make(staged, result);
        try {
            for (StagedArray array : staged) {
                array.release(scratch);
            }
        } catch (VirtualMachineError | LinkageError exhausted) {
            // The writes are made, so nothing may now cause the method to run again.
        }
        return outcome;
    }

    private @Nullable Object[] onDevice(Call call, long nanos) {
        Route spare = idle.pollFirst();
        Route route = spare == null ? engine.newRoute() : spare;
        try {
            return new @Nullable Object[] {route.submit(Source.compiled(call)).get(nanos, TimeUnit.NANOSECONDS)};
        } finally {
            idle.addFirst(route);
        }
    }
}
