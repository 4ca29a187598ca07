package dev.cortado.internal.runtime;

import dev.cortado.GpuProfile;
import dev.cortado.GpuProfile.Kind;
import dev.cortado.GpuProfile.Step;
import dev.cortado.internal.Flight;
import java.time.Duration;
import java.util.List;

/** Fetches the profiles of work that has run. */
final class Profiles {
    /** In the native library's order. */
    private static final List<Kind> KINDS = List.of(Kind.values());

    private Profiles() {}

    static GpuProfile take(StreamWork work) {
        String lines = Native.futureProfile(work.stream.handle, work.ticket());
        GpuProfile profile = new GpuProfile(lines.lines().map(Profiles::step).toList());
        Flight.profile(work.kernelName(), profile);
        return profile;
    }

    private static Step step(String line) {
        String[] words = line.split(" ", 4);
        Duration time = Duration.ofNanos(Long.parseLong(words[2]));
        return new Step(KINDS.get(Integer.parseInt(words[0])), words[3], time, Long.parseLong(words[1]));
    }
}
