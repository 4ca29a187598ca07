package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The turns of work that runs on the JVM without having been compiled. Nothing says what such work writes, so it has
 * each array to itself until it ends.
 */
final class Reservation implements AutoCloseable {
    private final Route route;
    private final long timeoutNanos;

    /** Holds back the later uses of every array. */
    private final Task end = new Signal();

    /** For each array, what opens once its earlier uses are done. */
    private final Map<DeviceArray, Task.Gate> granted = new HashMap<>();

    /** Takes the turns on {@code known} together, as compiled work does, so that these can make no cycle. */
    Reservation(Collection<DeviceArray> known, Route route, long timeoutNanos) {
        this.route = route;
        this.timeoutNanos = timeoutNanos;
        Task claim;
        synchronized (Task.ORDER) {
            end.enrol();
            claim = claim(known.stream().filter(DeviceArray::isOpen).toList());
        }
        claim.start();
    }

    /** Waits for the array's earlier uses, and returns a copy of its contents. */
    Object read(DeviceArray array) {
        if (!granted.containsKey(array)) {
            claimLate(array);
        }
        array.lentOn(route);
        return ArrayTasks.downloadBetween(requireNonNull(granted.get(array)), array, end.gate)
                .get(Deadline.after(timeoutNanos));
    }

    @Override
    public void close() {
        end.start();
    }

    private void claimLate(DeviceArray array) {
        Task claim;
        synchronized (Task.ORDER) {
            array.requireOpen();
            if (array.turns.awaits(end)) {
                throw new IllegalStateException("this GpuArray is held by other work that is waiting for this work;"
                        + " capture it in a local variable, so that its turn is taken at submit");
            }
            claim = claim(List.of(array));
        }
        claim.start();
    }

    private Task claim(List<DeviceArray> arrays) {
        Task claim = new Signal();
        claim.enrol();
        for (DeviceArray array : arrays) {
            array.turns.write(claim);
            array.turns.write(end);
            granted.put(array, claim.gate);
        }
        return claim;
    }
}
