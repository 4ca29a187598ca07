package dev.cortado.fuzzer;

import java.util.List;
import java.util.stream.Stream;

/**
 * Grids that test many bits of a word around votes and shuffles, in warps that diverge between them. These strain the
 * assembler's predicate registers. Most choices stay with the match of keys in a radix sort, which strains them most.
 */
final class WarpGenerator {
    private static final String MEMBERS = """
            static Object run(PARAMETERS) {
            int[] out = new int[n], counts = new int[slots];
            dev.cortado.Grid.of(n).block(64).run(ctx -> {
            int i = ctx.globalIdx, u = -1;
            if (i >= n) return;
            #out[i] = u;
            });
            return new int[][] {out, counts};
            }""";

    private final Dice dice;

    private WarpGenerator(long seed) {
        dice = new Dice(seed);
    }

    static Program program(long seed) {
        WarpGenerator generator = new WarpGenerator(seed);
        List<Node> rounds = Stream.generate(generator::round).limit(generator.dice.percent(20) ? 2 : 1).toList();
        return new Program(seed, Node.statement(MEMBERS, Node.block(rounds)));
    }

    private Node round() {
        boolean isWide = dice.percent(15);
        int bits = dice.percent(70) ? 8 : dice.between(7, 16);
        int first = dice.percent(80) ? 0 : dice.between(0, (isWide ? 64 : 32) - bits);
        String loop = "for (int b = %d; b < %d; b++) {\n".formatted(first, first + bits);
        String test = test(isWide ? "1L" : "1");
        String votes = dice.percent(85)
                ? loop + "boolean set = " + test + ";\n" + vote() + "\n}"
                : loop + "if (" + test + ") u += b * i;\n}\n" + exchange() + "\n"
                        + loop + "if (" + test + ") u = u * 3 + b;\n}";
        return Node.statement("for (int k = 0; k < " + usually("4", "2", "3", "p") + "; k++) {\n"
                + "int at = Math.min(i + k, n - 1), peers = -1;\n"
                + (isWide ? "long" : "int") + " key = " + key(isWide) + ";\n#" + votes + "\n#u += peers;\n}",
                divergence(15), divergence(95));
    }

    private String key(boolean isWide) {
        int shift = dice.between(1, 15);
        return isWide
                ? usually("la[at]", "la[at] >>> " + 2 * shift, "ia[at]", "la[at] ^ Long.MIN_VALUE")
                : usually("ia[at]", "ia[at] >> " + shift, "(ia[at] >>> " + shift + ") & 0xffff",
                        "(ia[at] >> 8 * p) & 255", "ba[at]", "sa[at]", "ca[at]", "~ia[at]", "ia[at] << " + shift % 4,
                        "(int) (la[at] >> " + 2 * shift + ")", "ia[keys[at] % n]", "ia[at] + u");
    }

    private String test(String one) {
        return usually(
                "(key & (%s << b)) != 0", "(key & (%s << b)) == 0", "(key & (%s << b)) > 0",
                "(key & (%s << b)) == (%1$s << b)", "((key >> b) & 1) != 0", "((key >>> b) & 1) == 1",
                "((int) (key >> b) & 1) == 0", "(key << ~b) < 0", "(key >>> b) %% 2 == 1",
                "key / (%s << b) %% 2 != 0", "(key | (%s << b)) == key", "(~key & (%s << b)) == 0",
                "(key & (3 * (%s << b))) != 0", "key > b * q").formatted(one);
    }

    private String vote() {
        return usually(
                "int lanes = ctx.simdBallot(set);\npeers &= set ? lanes : ~lanes;",
                "int lanes = ctx.simdBallot(set);\nif (set) u += Integer.bitCount(lanes);",
                "u = u * 31 + ctx.simdBallot(set);",
                "u += ctx.simdAny(set) && !set ? b : 1;",
                "u ^= ctx.simdAll(set) == set ? 1 << b : 0;",
                "int other = ctx.simdShuffleDown(u, 1);\nu = set ? u + other : u;");
    }

    private String exchange() {
        return dice.pick("u ^= ctx.simdBallot(u > 0);", "u += ctx.simdSum(u);", "u -= ctx.simdBroadcastFirst(u);");
    }

    /** Some lanes take a branch, or finish, so that the assembler cannot tell that the warp is whole. */
    private Node divergence(int chance) {
        if (!dice.percent(chance)) {
            return Node.block(List.of());
        }
        return Node.block(List.of(Node.statement(usually(
                "if ((i & 31) == 31 - Integer.numberOfLeadingZeros(peers)) ctx.atomicAdd(counts, keys[at], 1);",
                "if (u < 0) ctx.atomicAdd(counts, keys[at], Integer.bitCount(peers));",
                "if (ib[at] % 7 == 0) return;",
                "for (int j = ib[at] & 3; j > 0; j--) u += ic[(at + j) % n];"))));
    }

    private String usually(String usual, String... others) {
        return dice.percent(55) ? usual : dice.pick(others);
    }
}
