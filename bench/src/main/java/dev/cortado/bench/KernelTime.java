package dev.cortado.bench;

import dev.cortado.GpuProfile;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** All the steps of one name in a profile, and their total time on the device. */
record KernelTime(String name, int count, double seconds) implements Serializable {
    /** In the order of their first launches. */
    static List<KernelTime> of(GpuProfile profile) {
        Map<String, KernelTime> totals = new LinkedHashMap<>();
        for (GpuProfile.Step step : profile.steps()) {
            totals.merge(step.name(), new KernelTime(step.name(), 1, step.time().toNanos() / 1e9),
                    (sum, next) -> new KernelTime(sum.name, sum.count + 1, sum.seconds + next.seconds));
        }
        return List.copyOf(totals.values());
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%10.3f ms %6d x %s", seconds * 1e3, count, name);
    }
}
