package dev.cortado.fuzzer;

import java.util.List;
import java.util.function.Predicate;

/** Simplifies a failing program for as long as it goes on failing. */
final class Shrinker {
    private static final int MOST_ATTEMPTS = 1500;

    private Shrinker() {}

    /** {@code fails} may throw {@link Javac.Rejected}. */
    static Program shrink(Program program, Predicate<Program> fails) {
        Program smallest = program;
        List<Node> steps = smallest.members().simplifications().toList();
        // After a success the search goes on from the same place, since earlier steps have mostly just been tried.
        int position = 0;
        int sinceSuccess = 0;
        for (int attempt = 0; attempt < MOST_ATTEMPTS && sinceSuccess < steps.size(); attempt++) {
            Program candidate = new Program(program.seed(), steps.get(position % steps.size()));
            if (compilesAndFails(candidate, fails)) {
                smallest = candidate;
                position %= steps.size();
                steps = smallest.members().simplifications().toList();
                sinceSuccess = 0;
            } else {
                position++;
                sinceSuccess++;
            }
        }
        return smallest;
    }

    private static boolean compilesAndFails(Program candidate, Predicate<Program> fails) {
        try {
            return fails.test(candidate);
        } catch (Javac.Rejected e) {
            return false;
        }
    }
}
