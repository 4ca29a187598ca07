package dev.cortado.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuProfile;
import dev.cortado.GpuRunnable;
import dev.cortado.GpuStats;
import dev.cortado.GpuSupplier;
import dev.cortado.KernelReport;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Holds what {@code explain} says of some work, read as a user reads it, against what submitting the work then does.
 * Nothing else may use the executor meanwhile. Kernels are compared by name if it is profiling.
 */
public final class Prediction {
    private static final Pattern KERNEL = Pattern.compile("(?m)^    kernel (\\S+) at .*: ([\\d,]+) launch");
    private static final Pattern TOTALS = Pattern.compile("(?m)^    (in all|in all, more than|apart from that): .*");
    private static final Pattern REFUSED = Pattern.compile("(?ms)^refused \\((\\w+)\\): (.*)");

    private final GpuExecutor gpu;
    private final String text;
    private final GpuStats before;

    private Prediction(GpuExecutor gpu, Supplier<KernelReport> explain) {
        this.gpu = gpu;
        before = gpu.stats();
        text = explain.get().toString();
    }

    /** Explains the work, submits it and waits. Returns its future, or throws its failure. */
    public static <T> GpuFuture<T> submit(GpuExecutor gpu, GpuSupplier<T> work) {
        return new Prediction(gpu, () -> gpu.explain(work)).check(() -> gpu.submit(work));
    }

    /** As {@link #submit}, for work without a result. */
    public static GpuFuture<Void> launch(GpuExecutor gpu, GpuRunnable work) {
        return new Prediction(gpu, () -> gpu.explain(work)).check(() -> gpu.launch(work));
    }

    private <T> GpuFuture<T> check(Supplier<GpuFuture<T>> submit) {
        GpuFuture<T> future;
        try {
            future = submit.get();
            future.get();
        } catch (GpuException e) {
            if (e.getKind() == GpuException.Kind.REJECTED) {
                checkRefusal(e);
            }
            throw e;
        }
        assertFalse(REFUSED.matcher(text).find() || text.contains("\nthrows "), () -> "it succeeded:\n" + text);
        Matcher totals = TOTALS.matcher(text);
        assertTrue(totals.find(), text);
        boolean isWhole = totals.group(1).equals("in all");
        checkTotal(totals.group(), "launch", GpuStats::kernelLaunches, isWhole);
        checkTotal(totals.group(), "library call", GpuStats::libraryCalls, isWhole);
        if (isWhole) {
            checkTotal(totals.group(), "bytes? to the device", GpuStats::bytesToDevice, true);
            checkTotal(totals.group(), "bytes? to the host", GpuStats::bytesToHost, true);
        }
        checkKernels(future, isWhole);
        return future;
    }

    private void checkRefusal(GpuException refusal) {
        Matcher said = REFUSED.matcher(text);
        if (said.find() && said.group(2).endsWith(refusal.getMessage())) {
            assertEquals(refusal.getReason().name(), said.group(1), text);
        } else {
            boolean mayBeAKernels =
                    text.contains("a kernel checks its data") && gpu.stats().kernelLaunches() > before.kernelLaunches();
            assertTrue(mayBeAKernels || text.contains("whether the work is refused"),
                    () -> refusal + "\nwas not foretold by\n" + text);
        }
    }

    private void checkTotal(String totals, String unit, ToLongFunction<GpuStats> counter, boolean isWhole) {
        Matcher said = Pattern.compile(" ([\\d,]+)(?: to ([\\d,]+))? " + unit).matcher(totals);
        boolean isGiven = said.find();
        long least = isGiven ? number(said.group(1)) : 0;
        long most = !isWhole ? Long.MAX_VALUE : isGiven && said.group(2) != null ? number(said.group(2)) : least;
        long real = counter.applyAsLong(gpu.stats()) - counter.applyAsLong(before);
        assertTrue(least <= real && real <= most, () -> "really " + real + " of '" + unit + "', against\n" + text);
    }

    private void checkKernels(GpuFuture<?> future, boolean isWhole) {
        GpuProfile profile;
        try {
            profile = future.profile();
        } catch (IllegalStateException isNotProfiling) {
            return;
        }
        Map<String, Long> said = new TreeMap<>();
        KERNEL.matcher(text).results().forEach(it -> said.merge(it.group(1), number(it.group(2)), Long::sum));
        Map<String, Long> ran = new TreeMap<>();
        profile.steps().stream()
                .filter(step -> step.kind() == GpuProfile.Kind.KERNEL)
                .forEach(step -> ran.merge(step.name(), 1L, Long::sum));
        if (isWhole) {
            assertEquals(ran, said, text);
        } else {
            said.forEach((name, count) -> assertTrue(ran.getOrDefault(name, 0L) >= count, () -> ran + "\n" + text));
        }
    }

    private static long number(String digits) {
        return Long.parseLong(digits.replace(",", ""));
    }
}
