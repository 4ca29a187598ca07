package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The turns of work that runs on the JVM without having been compiled. Nothing says what such work writes, so it has
 * each array to itself until it releases them all.
 */
final class Reservation {
    private final Route route;
    private final long timeoutNanos;
    private final Map<DeviceArray, Claim> claims = new HashMap<>();

    /** Is started when the arrays are released. */
    private Task holder = new Signal();

    Reservation(Route route, long timeoutNanos) {
        this.route = route;
        this.timeoutNanos = timeoutNanos;
    }

    /** Takes the first turns together, as compiled work does, so that these can make no cycle. */
    void claimAll(Collection<DeviceArray> arrays) {
        if (arrays.isEmpty()) {
            return;
        }
        Claim claim;
        synchronized (Task.ORDER) {
            claim = new Claim(arrays.stream().filter(DeviceArray::isOpen).toList());
            claim.enrolBoth();
        }
        claim.startBoth();
    }

    /** Waits for the array's earlier uses, and returns a copy of its contents. */
    Object read(DeviceArray array) {
        Claim claim = claims.get(array);
        if (claim == null) {
            claim = claimLate(array);
        }
        array.lentOn(route);
        ValueFuture<Object> copy = ArrayTasks.downloadBetween(claim.gate, array, claim.end.gate);
        while (true) {
            long progress = claim.progress();
            try {
                return copy.get(Deadline.after(timeoutNanos));
            } catch (GpuException e) {
                // A queue of other work on the JVM is no stall while it moves.
                if (e.getKind() != Kind.TIMEOUT || e == copy.completion.failure() || claim.progress() == progress) {
                    throw e;
                }
            }
        }
    }

    /** Lets the later uses of the arrays go on. An array that is read after this takes a new turn. */
    void release() {
        if (!claims.isEmpty()) {
            synchronized (Task.ORDER) {
                claims.keySet().forEach(array -> array.turns.reservationsEnded++);
            }
            claims.clear();
            holder.start();
            holder = new Signal();
        }
    }

    private Claim claimLate(DeviceArray array) {
        Claim claim = new Claim(List.of(array));
        synchronized (Task.ORDER) {
            array.requireOpen();
            if (array.turns.awaits(holder)) {
                throw new IllegalStateException("this GpuArray is held by other work that is waiting for this work;"
                        + " capture it in a local variable, so that its turn is taken at submit");
            }
            claim.enrolBoth();
        }
        claim.startBoth();
        return claim;
    }

    /** Runs once its arrays' earlier uses have. One that never does keeps no other claim's arrays. */
    private final class Claim extends Signal {
        /** Holds back the arrays' later uses. */
        final Task end = new Signal();

        private final List<DeviceArray> arrays;
        private final Gate released = holder.gate;

        Claim(List<DeviceArray> arrays) {
            this.arrays = arrays;
        }

        /** Under the order lock. */
        void enrolBoth() {
            if (released.isOpen()) {
                holder.enrol();
            }
            enrol();
            end.enrol();
            end.await(released);
            for (DeviceArray array : arrays) {
                array.turns.write(this);
                array.turns.write(end);
                claims.put(array, this);
            }
        }

        @Override
        List<Gate> alsoDelays() {
            return List.of(released);
        }

        void startBoth() {
            end.start();
            start();
        }

        long progress() {
            synchronized (ORDER) {
                return arrays.stream().mapToLong(array -> array.turns.reservationsEnded).sum();
            }
        }
    }
}
