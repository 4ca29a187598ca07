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
        boolean needsTheEnd = from.stream != stream || (takesLateScalars && fromDevice == null);
        return !needsTheEnd || from.completion.settle(mayWait);
    }

    /** Returns null if the stage before has failed. */
    @Nullable Frame newFrame(int arrayCount) {
        boolean isDone = from.completion.isDone();
        if (isDone && from.completion.failure() != null) {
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
