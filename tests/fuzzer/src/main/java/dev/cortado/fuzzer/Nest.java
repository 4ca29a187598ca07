package dev.cortado.fuzzer;

import java.util.List;
import java.util.Map;

/**
 * A program of nested loops over {@link NestArguments}, for the scheduler's rewrites and tilings.
 *
 * @param shape what it was generated as, such as {@code atax}
 * @param extents a letter for each loop of its deepest nest, so that their product bounds its work
 * @param isRegrouped whether it allows regrouping, and so needs values whose sums are exact in any order
 */
record Nest(Program program, String shape, String extents, boolean isRegrouped) {
    private static final List<String> TEXTBOOK = TextbookNests.ALL.keySet().stream().sorted().toList();
    private static final Map<String, String> DEPENDENT = NestWriter.byName(
            ScanNests.SKETCHES, ScatterNests.SKETCHES, WavefrontNests.SKETCHES, SolverNests.SKETCHES);
    private static final List<String> DEPENDENT_SHAPES = DEPENDENT.keySet().stream().sorted().toList();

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

    /**
     * Takes the sketches whose iterations depend on each other in turn. The first text of each choice is the usual
     * form, and the others are variations and near misses. The counter {@code m} also goes to {@code ni}, and only a
     * sketch with a {@code ~} may be regrouped. Half get a parallel loop in front, beside which a near miss runs in
     * order and is not refused.
     */
    static Nest dependent(long seed) {
        Dice dice = new Dice(seed);
        String shape = DEPENDENT_SHAPES.get((int) (seed % DEPENDENT_SHAPES.size()));
        String sketch = DEPENDENT.get(shape);
        NestWriter writer = new NestWriter(dice, sketch.contains("~") && dice.percent(25));
        writer.shareExtent("m", "i");
        sketch = writer.keepingToFirst(sketch, dice.pick(List.of(25, 50, 50, 100)));
        return writer.write(seed, shape, (dice.percent(50) ? "for (i) V[i] += 1;\n" : "") + sketch);
    }
}
