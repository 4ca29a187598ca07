package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import java.nio.ByteBuffer;

/** A copy between page-locked memory and an array, in a stream's order. */
final class PageLockedCopy extends StreamWork {
    private final ByteBuffer host;
    private final DeviceArray array;
    private final boolean toDevice;

    PageLockedCopy(DeviceStream stream, ByteBuffer host, DeviceArray array, boolean toDevice) {
        super(stream);
        this.host = host;
        this.array = array;
        this.toDevice = toDevice;
    }

    @Override
    void takeTurns() {
        stream.requireOpen();
        array.requireUsableOn(stream);
        stream.append(this);
        array.usedOn(stream);
        if (toDevice) {
            array.turns.write(this);
        } else {
            array.turns.read(this);
        }
    }

    @Override
    long issue(boolean mayWait) {
        if ((!mayWait && array.allocation() == null) || (!toDevice && !array.settle(mayWait))) {
            return NOT_ISSUED;
        }
        if (!completion.begin()) {
            return NOTHING_QUEUED;
        }
        GpuException inherited = toDevice ? null : array.failure();
        if (inherited != null) {
            completion.end(inherited);
            return NOTHING_QUEUED;
        }
        long buffer = array.makeResident(stream, !toDevice).handle;
        if (toDevice) {
            array.written(Doubt.of(completion));
        }
        long ticket = Native.bufferCopyPageLocked(stream.handle, buffer, host, toDevice);
        if (toDevice) {
            array.written(null);
        }
        return ticket;
    }
}
