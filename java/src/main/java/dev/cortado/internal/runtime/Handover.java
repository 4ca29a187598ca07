package dev.cortado.internal.runtime;

import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Program;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * How a stage gets its scalars from the stage before.
 *
 * <p>Those that kernels compute are left on the device, if only kernels use them. That holds even once they are known,
 * so that the same code runs, and groups its float sums the same way, whatever the timing.
 */
final class Handover {
    final Submission from;

    private final Call call;
    private final boolean takesLateScalars;

    /** The stage's code with one more array, for the scalars; null if it takes none that way. */
    private final @Nullable Program fromDevice;

    Handover(Submission from, Call call) {
        this.from = from;
        this.call = call;
        int[] sources = call.scalarSources();
        Program earlier = from.call.program();
        takesLateScalars = sources != null && Arrays.stream(sources).anyMatch(earlier::isLate);
        fromDevice = sources != null && takesLateScalars
                ? call.program().takingFromDevice(Arrays.stream(sources).map(at -> earlier.isLate(at) ? at : -1))
                : null;
    }

    Program program() {
        return fromDevice == null ? call.program() : fromDevice;
    }

    /** Returns whether the stage can be issued on {@code stream}, waiting for that if allowed. */
    boolean isReady(DeviceStream stream, boolean mayWait) {
        if (from.stream != stream) {
            // That stream is closing, and another stage on it may be writing a result that is on the heap.
            return from.completion.settle(mayWait) && from.stream.writeBacks.settle(mayWait);
        }
        return !takesLateScalars || fromDevice != null || from.completion.settle(mayWait);
    }

    /** Returns false if the stage before has failed, or has left a result that only the JVM can take. */
    boolean canRunOnDevice() {
        return from.completion.failure() == null && !from.hasJvmResult();
    }

    /** Returns null if the stage cannot run on the device. */
    @Nullable Frame newFrame(int arrayCount) {
        boolean isDone = from.completion.isDone();
        if (!canRunOnDevice()) {
            return null;
        }
        long[] earlier = from.results.scalars();
        long[] scalars = call.scalars().clone();
        int[] sources = call.scalarSources();
        for (int at = 0; sources != null && at < scalars.length; at++) {
            scalars[at] = sources[at] < 0 ? scalars[at] : earlier[sources[at]];
        }
        long gate = from.isInDoubt() && !isDone ? from.ticket() : 0;
        Frame frame = new Frame(gate, scalars, fromDevice == null ? arrayCount : arrayCount + 1);
        if (fromDevice != null && isDone) {
            frame.putScalars(arrayCount, earlier);
        } else if (fromDevice != null) {
            frame.putScalarsOf(arrayCount, from.ticket());
        }
        return frame;
    }
}
