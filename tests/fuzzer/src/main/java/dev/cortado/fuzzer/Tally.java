package dev.cortado.fuzzer;

import dev.cortado.fuzzer.Outcome.Verdict;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The figures of a campaign. Threads share one. */
final class Tally {
    private final Map<Verdict, Integer> runs = new EnumMap<>(Verdict.class);
    private final Map<String, Integer> refusals = new TreeMap<>();
    private final Map<String, Integer> kernels = new TreeMap<>();
    private final List<String> failures = new ArrayList<>();
    private int programs;
    private int accepted;
    private int launched;

    /** Adds one program. Its first outcome is on ordinary arguments, and decides whether it counts as accepted. */
    synchronized void add(List<Outcome> outcomes) {
        Outcome plain = outcomes.get(0);
        programs++;
        if (plain.verdict() == Verdict.REFUSED) {
            refusals.merge(plain.detail().substring(0, plain.detail().indexOf(':')), 1, Integer::sum);
        } else if (!plain.verdict().isFailure()) {
            accepted++;
            launched += plain.launched() ? 1 : 0;
        }
        outcomes.forEach(outcome -> runs.merge(outcome.verdict(), 1, Integer::sum));
        outcomes.forEach(outcome -> outcome.kernels().forEach(kind -> kernels.merge(kind, 1, Integer::sum)));
    }

    /** The kinds of kernel that have given a right result. */
    synchronized Set<String> kernelKinds() {
        return Set.copyOf(kernels.keySet());
    }

    synchronized void addFailure(String report) {
        failures.add(report);
    }

    synchronized List<String> failures() {
        return List.copyOf(failures);
    }

    /** The share of programs that were accepted and ran a kernel. */
    synchronized double launchedShare() {
        return (double) launched / programs;
    }

    @Override
    public synchronized String toString() {
        return "%d programs: %d accepted (%.1f%%), %d of them with kernels (%.1f%%)".formatted(
                        programs, accepted, 100.0 * accepted / programs, launched, 100 * launchedShare())
                + ", %d failed%nrefused: %s%nruns: %s%nruns by kind of kernel: %s".formatted(
                        failures.size(), refusals, runs, kernels);
    }
}
