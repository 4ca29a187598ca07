package dev.cortado.fuzzer;

import java.util.List;

/**
 * A program of nested loops over {@link NestArguments}, for the scheduler's rewrites and tilings.
 *
 * @param shape what it was generated as, such as {@code atax}
 * @param extents a letter for each loop of its deepest nest, so that their product bounds its work
 * @param isRegrouped whether it allows regrouping, and so needs values whose sums are exact in any order
 */
record Nest(Program program, String shape, String extents, boolean isRegrouped) {
    private static final List<String> TEXTBOOK = TextbookNests.ALL.keySet().stream().sorted().toList();

    /** Of each five seeds, two are einsums, two take the textbook nests in turn, and one is a random tree of loops. */
    static Nest of(long seed) {
        Dice dice = new Dice(seed);
        int place = (int) (seed % 5);
        if (place < 2) {
            NestWriter writer = new NestWriter(dice, dice.percent(50));
            return writer.write(seed, "einsum", new Einsums(dice, writer).sketch());
        }
        if (place < 4) {
            String shape = TEXTBOOK.get((int) ((seed / 5 * 2 + place - 2) % TEXTBOOK.size()));
            return new NestWriter(dice, dice.percent(35)).write(seed, shape, TextbookNests.ALL.get(shape));
        }
        return new NestWriter(dice, false).write(seed, "tree", new LoopTrees(dice).sketch());
    }
}
