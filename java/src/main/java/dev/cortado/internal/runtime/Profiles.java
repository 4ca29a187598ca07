package dev.cortado.internal.runtime;

import dev.cortado.GpuProfile;
import dev.cortado.GpuProfile.Kind;
import dev.cortado.GpuProfile.Step;
import dev.cortado.internal.Flight;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Fetches the profiles of work that has run. */
final class Profiles {
    static final GpuProfile EMPTY = new Profile(List.of());

    /** In the native library's order. */
    private static final List<Kind> KINDS = List.of(Kind.values());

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

    static GpuProfile take(StreamWork work) {
        String lines = Native.futureProfile(work.stream.handle, work.ticket());
        GpuProfile profile = new Profile(lines.lines().map(Profiles::step).toList());
        Flight.profile(work.kernelName(), profile);
        return profile;
    }

    private static Step step(String line) {
        String[] words = line.split(" ", 4);
        Duration time = Duration.ofNanos(Long.parseLong(words[2]));
        return new TimedStep(KINDS.get(Integer.parseInt(words[0])), words[3], time, Long.parseLong(words[1]));
    }
}
