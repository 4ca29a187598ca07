package dev.cortado.fuzzer;

import java.util.List;
import java.util.stream.Stream;

/**
 * Runs of loops, copies and single stores over parts of arrays, so that what has been uploaded, overwritten and updated
 * overlaps in every way. Some are in host loops, whose invariants are hoisted. {@link #OUTPUT} is never read.
 */
final class FootprintGenerator {
    static final String OUTPUT = "id";

    private final Dice dice;

    private FootprintGenerator(long seed) {
        dice = new Dice(seed);
    }

    static Program program(long seed) {
        FootprintGenerator generator = new FootprintGenerator(seed);
        List<Node> steps = Stream.generate(generator::step).limit(generator.dice.between(1, 9)).toList();
        String members = "static Object run(PARAMETERS) {\nint total = 0;\n#return total;\n}";
        return new Program(seed, Node.statement(members, Node.block(steps)));
    }

    private Node step() {
        String target = dice.pick(OUTPUT, OUTPUT, "ia", "ib", "ba", "la");
        String source = target.equals("ia") || dice.percent(30) ? (target.equals("ib") ? "ic" : "ib") : "ia";
        String cast = target.equals("ba") ? "(byte) " : "";
        String assign = target.equals(OUTPUT) || dice.percent(50) ? " = " + cast : " += ";
        int first = dice.between(0, 7);
        String from = "n * %d / 8".formatted(first);
        String to = "n * %d / 8".formatted(dice.between(first, 8));
        String loop = "for (int i = %s; i < %s; i++) ".formatted(from, to);
        String read = source + dice.pick("[i]", "[n - 1 - i]", "[i / 2]", "[perm[i]]", "[0]");
        String value = assign + "(" + read + " + q);";
        String element = target + "[i]" + value;
        String rows = "for (int r = %s; r < %s; r++) ".formatted(dice.pick("0", "p", "h / 2"), dice.pick("h", "h - 1"));
        String round = dice.name("round");
        return Node.statement(switch (dice.between(0, 18)) {
            case 0, 1 -> loop + element;
            case 2 -> "for (int i = %s - 1; i >= %s; i--) ".formatted(to, from) + element;
            case 3 -> "for (int i = %s; i < %s; i += %d) ".formatted(from, to, dice.between(2, 5)) + element;
            case 4 -> loop + "if (ic[i] % 3 == 0) " + element;
            case 5 -> loop + target + "[n - 1 - i]" + value;
            case 6 -> loop + target + "[perm[i]]" + assign + "7;";
            case 7 -> "for (int r = %s; r < h; r++) for (int c = %s; c < w - %s; c++) {\n"
                    .formatted(dice.pick("0", "p", "h / 2"), dice.pick("0", "0", "1"), dice.pick("0", "0", "p"))
                    + "int i = r * w + c;\n" + element + "\n}";
            case 8 -> target + "[" + from + "]" + assign + "(" + source + "[n / 2] + total);";
            case 9 -> "java.util.Arrays.fill(%s, %s, %s, %sq);".formatted(target, from, to, cast);
            case 10 -> "System.arraycopy(ic, 0, %s, %s, %s - %2$s);".formatted(dice.pick(OUTPUT, "ia"), from, to);
            case 11 -> loop + "total += " + source + "[i];";
            case 12 -> "for (int c = p; c < w; c++) ga[%s][c] %s gb[h - 1][c];"
                    .formatted(dice.pick("0", "h / 2", "h - 1"), dice.pick("=", "+="));
            case 13 -> "for (int %s = 0; %1$s < p; %1$s++) %s".formatted(round, loop + element);
            case 14 -> "for (int %s = 0; (ib[0] & 7) != 0 && %1$s < 12; %1$s++) for (int i = 0; i < n; i++) ib[i]++;"
                    .formatted(round);
            case 15 -> loop + "total += " + source + "[i];\n" + target + "[" + from + "]" + assign + "total;";
            case 16 -> rows + "ga[r][keys[r] % w] += gb[h - 1 - r][keys[r + 1] % w];";
            case 17 -> rows + "{\nfor (int c = 0; c < gb[r].length; c++) gb[r][c] += q;\nga[r][0] = r;\n}";
            default -> "for (int r = 0; r < h; r += %d) gb[r][w / 2] += ga[r][0];".formatted(dice.between(1, 3));
        });
    }
}
