package dev.cortado.bench.nests;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Draws nests. It knows nothing of the compiler: every choice is by chance, and only the floor and the sizes of the
 * arrays can reject a draw.
 */
public final class Generator {
    private static final double LEAST_FLOOR = 50e-6;
    private static final double GREATEST_FLOOR = 1e-3;
    private static final int MAX_ARRAY_BYTES = 1 << 30;
    private static final int MAX_EXTENT = MAX_ARRAY_BYTES / Float.BYTES;
    private static final int TRIES = 100_000;

    /** A single loop has few forms, so it is drawn least. */
    private static final List<Integer> DEPTHS = List.of(1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5);
    private static final List<Reduction> REDUCTIONS = List.of(Reduction.NONE, Reduction.NONE,
            Reduction.SUM, Reduction.SUM, Reduction.SUM, Reduction.MAX, Reduction.MIN, Reduction.ARGMAX);
    private static final List<Element> TYPES = List.of(Element.FLOAT, Element.FLOAT, Element.DOUBLE, Element.INT);
    private static final List<Function> ALGEBRAIC =
            List.of(Function.ABS, Function.RELU, Function.SQUARE, Function.AFFINE);

    private final Random random;

    private Generator(long seed, int number) {
        // Random's first draws from neighbouring seeds are alike, so the seed is scrambled.
        random = new Random(new SplittableRandom((seed << 32) + number).nextLong());
    }

    /**
     * The nest with that number. Its loops are drawn first, and then extents until its floor is in range, so that no
     * form is lost for seldom having a suitable size. That floor is the H200's, so every card gets the same nests.
     */
    public static Nest draw(long seed, int number, boolean fastMath) {
        Generator generator = new Generator(seed, number);
        while (true) {
            Nest form = generator.form(number);
            for (int attempt = 0; attempt < TRIES; attempt++) {
                Nest nest = generator.sized(form);
                if (fits(nest) && isInRange(Ceilings.H200.floor(nest, fastMath).seconds())) {
                    return nest;
                }
            }
        }
    }

    private static boolean fits(Nest nest) {
        int longest = MAX_ARRAY_BYTES / nest.type().bytes;
        return nest.volume(nest.output().layout()) <= longest
                && nest.operands().stream().allMatch(operand -> nest.volume(operand.layout()) <= longest)
                && (nest.reduction() != Reduction.ARGMAX || nest.volume(nest.reduced()) <= Integer.MAX_VALUE);
    }

    private static boolean isInRange(double floor) {
        return floor >= LEAST_FLOOR && floor <= GREATEST_FLOOR;
    }

    private Nest form(int number) {
        int depth = oneOf(DEPTHS);
        Element type = oneOf(TYPES);
        Reduction reduction = oneOf(REDUCTIONS);
        int kept = reduction == Reduction.NONE ? depth : keptIndices(depth);
        // The textbook order, with the reduced loops innermost, would otherwise be rare in deep nests.
        List<Integer> layout = oneIn(3) ? shuffled(kept) : shuffled(depth).subList(0, kept);
        boolean reducesInnermost = layout.stream().allMatch(index -> index < kept);
        boolean inMemory = reduction != Reduction.NONE && (!reducesInnermost || oneIn(4));
        Function after = reduction != Reduction.ARGMAX && oneIn(4) ? oneOf(ALGEBRAIC) : Function.NONE;
        return new Nest(number, type, Collections.nCopies(depth, Nest.LEAST_EXTENT), operands(depth, type), oneIn(5),
                reduction, new Tensor(List.copyOf(layout), after), inMemory,
                depth > 1 && oneIn(6) ? triangle(depth) : null);
    }

    /** Few programs reduce a deep nest to one number. */
    private int keptIndices(int depth) {
        return depth == 1 || oneIn(8) ? 0 : 1 + random.nextInt(depth - 1);
    }

    /** Every index is in at least one of them. */
    private List<Tensor> operands(int depth, Element type) {
        int count = 1 + random.nextInt(3);
        while (true) {
            List<Tensor> operands = new ArrayList<>();
            while (operands.size() < count) {
                List<Integer> layout = List.copyOf(shuffled(depth).subList(0, 1 + random.nextInt(depth)));
                operands.add(new Tensor(layout, oneIn(6) ? function(type) : Function.NONE));
            }
            if (operands.stream().flatMap(operand -> operand.layout().stream()).distinct().count() == depth) {
                return List.copyOf(operands);
            }
        }
    }

    private Function function(Element type) {
        return type != Element.INT && oneIn(5) ? Function.EXP : oneOf(ALGEBRAIC);
    }

    private Triangle triangle(int depth) {
        List<Integer> pair = shuffled(depth).subList(0, 2);
        return new Triangle(Collections.min(pair), Collections.max(pair), oneIn(2));
    }

    private Nest sized(Nest form) {
        List<Integer> extents = new ArrayList<>(form.extents());
        extents.replaceAll(unused -> extent());
        Triangle triangle = form.triangle();
        if (triangle != null) {
            extents.set(triangle.inner(), extents.get(triangle.outer()));
        }
        return form.withExtents(extents);
    }

    /** StrictMath gives every JVM the same nests. */
    private int extent() {
        double range = (double) MAX_EXTENT / Nest.LEAST_EXTENT;
        int extent = (int) (Nest.LEAST_EXTENT * StrictMath.pow(range, random.nextDouble()));
        return oneIn(4) ? Integer.highestOneBit(extent + extent / 2) : extent;
    }

    private List<Integer> shuffled(int count) {
        List<Integer> indices = new ArrayList<>(IntStream.range(0, count).boxed().toList());
        Collections.shuffle(indices, random);
        return indices;
    }

    private <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private boolean oneIn(int count) {
        return random.nextInt(count) == 0;
    }
}
