package dev.cortado.internal.runtime.stream;

import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Program;
import dev.cortado.internal.runtime.jni.Job;
import dev.cortado.internal.runtime.schedule.Completion;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What a stage takes from the stage before, which is on the same stream or else is done.
 *
 * <p>Scalars that kernels compute are left on the device, if only kernels use them. That holds even once they are
 * known, so that the same code runs, and groups its float sums the same way, whatever the timing.
 */
final class Stage {
    final Submission before;

    private final Call call;
    private final boolean takesLateScalars;

    /** The stage's code with one more array, for the scalars; null if it takes none that way. */
    private final @Nullable Program fromDevice;

    Stage(Submission before, Call call) {
        this.before = before;
        this.call = call;
        int[] sources = call.scalarSources();
        Program earlier = before.results.program();
        takesLateScalars = sources != null && Arrays.stream(sources).anyMatch(earlier::isLate);
        fromDevice = sources != null && takesLateScalars
                ? call.program().takingFromDevice(Arrays.stream(sources).map(at -> earlier.isLate(at) ? at : -1))
                : null;
    }

    Program program() {
        return fromDevice == null ? call.program() : fromDevice;
    }

    /** Returns whether the stage before has to be done first. */
    boolean mustWait() {
        return (takesLateScalars && fromDevice == null) || before.jobInFlight() == null;
    }

    /** Returns whether {@code work} is that of an earlier stage of the chain. It may answer false if that is done. */
    boolean follows(Completion work) {
        for (Stage stage = this; stage != null; stage = stage.before.stage()) {
            if (stage.before.completion == work) {
                return true;
            }
        }
        return false;
    }

    /** Returns how many arrays {@link #program} takes. */
    int arrayCount() {
        return call.arrays().length + (fromDevice == null ? 0 : 1);
    }

    /** Gives a job the scalars of the stage before. */
    void putIn(Job job, boolean beforeIsInFlight) {
        long[] earlier = before.results.scalars();
        int[] sources = call.scalarSources();
        for (int at = 0; sources != null && at < sources.length; at++) {
            if (sources[at] >= 0) {
                job.putScalar(at, earlier[sources[at]]);
            }
        }
        if (fromDevice != null) {
            job.putScalarResults(call.arrays().length, beforeIsInFlight ? null : earlier);
        }
    }
}
