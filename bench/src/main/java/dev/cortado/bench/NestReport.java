package dev.cortado.bench;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** How far the nests are from their floors. */
final class NestReport {
    private static final int NEAR = 5;
    private static final int FAR = 20;
    private static final int WORST_SHOWN = 25;

    private NestReport() {}

    /** The nests that failed, the worst of the others, and then the totals. */
    static String summary(List<NestResult> results) {
        List<NestResult> sorted = results.stream().sorted(Comparator.comparing(NestResult::ratio).reversed()).toList();
        int count = results.size();
        long failed = results.stream().filter(result -> !result.measurement().counts()).count();
        long near = results.stream().filter(result -> result.ratio() <= NEAR).count();
        long far = results.stream().filter(result -> result.ratio() > FAR).count() - failed;
        double worst = failed < count ? sorted.get((int) failed).ratio() : Double.NaN;
        String listing = "\nThe worst:\n" + lines(sorted.stream().limit(failed + WORST_SHOWN).toList());
        return listing + String.format(Locale.ROOT,
                "%n%d of %d nests (%.1f%%) are within %d times their floors, %d are beyond %d times, and %d failed.%n"
                        + "The median ratio is %.1f, and the worst of a nest that did not fail is %.1f.%n",
                near, count, 100.0 * near / count, NEAR, far, FAR, failed, sorted.get(count / 2).ratio(), worst);
    }

    static String lines(List<NestResult> results) {
        return results.stream().map(result -> result + "\n").collect(Collectors.joining());
    }
}
