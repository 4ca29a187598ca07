package dev.cortado.internal.runtime.stream;

import dev.cortado.GpuException;
import dev.cortado.GpuProfile;
import dev.cortado.GpuProfile.Kind;
import dev.cortado.GpuProfile.Step;
import dev.cortado.internal.Flight;
import dev.cortado.internal.runtime.jni.Job;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Fetches the profiles of work that has run. */
public final class Profiles {
    public static final GpuProfile EMPTY = new Profile(List.of());

    private Profiles() {}

    private record Profile(@Override List<Step> steps) implements GpuProfile {
        @Override
        public Duration total() {
            return steps.stream().map(Step::time).reduce(Duration.ZERO, Duration::plus);
        }

        @Override
        public String toString() {
            return steps.stream().map(Step::toString).collect(Collectors.joining("\n"));
        }
    }

    private record TimedStep(@Override Kind kind, @Override String name, @Override Duration time, @Override long bytes)
            implements Step {
        @Override
        public String toString() {
            String moved = bytes == 0 ? "" : ", " + bytes + " bytes";
            return String.format(Locale.ROOT, "%10.1f us  %s%s", time.toNanos() / 1e3, name, moved);
        }
    }

    /** Gives complete work its profile, if the executor is profiling. */
    static void take(StreamTask work, Job job) {
        if (!work.stream.device.isProfiling || work.completion.profile != null) {
            return;
        }
        try {
            GpuProfile profile = new Profile(job.profile().lines().map(Profiles::step).toList());
            work.completion.profile = profile;
            Flight.profile(work.kernelName(), profile);
        } catch (GpuException e) {
            work.completion.end(work.failureOf(e));
        }
    }

    private static Step step(String line) {
        String[] words = line.split(" ", 4);
        Duration time = Duration.ofNanos(Long.parseLong(words[2]));
        return new TimedStep(Kind.valueOf(words[0]), words[3], time, Long.parseLong(words[1]));
    }
}
