package dev.cortado.fuzzer;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A loop or nest, and the subscripts that stay in bounds within it. An {@code @} in the text stands for a suffix that
 * keeps its variables apart from those of other loops. A counter named {@code left@} is left for later code.
 *
 * @param loops the text, with {@code #} for the body
 * @param counters its {@code int} variables
 * @param owned alternative sets of subscripts; within one set, no two iterations name the same element
 * @param shared subscripts at which iterations may collide
 * @param cells as {@code owned}, for an array of arrays
 */
record Shape(String loops, List<String> counters, List<List<String>> owned, List<String> shared, List<String> cells) {
    private static final String ROWS = "for (int i@ = 0; i@ < h; i@++)";
    private static final String COLUMNS = "for (int j@ = 0; j@ < w; j@++)";
    private static final String STEPS = "for (int step@ = 0; step@ < Math.min(Math.min(w, h), 9); step@++)";
    private static final String WHOLE = "i@; i@; i@; i@; n - 1 - i@";
    private static final String NEAR = "i@ / 2; i@ & ~1; i@ * 7 % n; (i@ + 1) % n; Math.max(i@ - 1, 0); 0; perm[i@]";
    private static final String FLAT = "i@ * w + j@; i@ * w + j@; j@ + w * i@; j@ * h + i@; (h - 1 - i@) * w + j@";
    private static final String ACROSS = "i@; j@; i@ * w; i@ + j@; i@ * j@; i@ * (w - 1) + j@; i@ * w + j@ / 2";

    private static final List<Shape> LINES = List.of(
            line("int i@ = 0; i@ < n; i@++", WHOLE, NEAR),
            line("int i@ = 0; i@ < n; i@++", WHOLE, NEAR),
            line("int i@ = 0; i@ < n; i@++", "i@", "i@"),
            line("int i@ = 0; i@ < ia.length; i@++", "i@", "i@ / 3; ia.length - 1 - i@"),
            line("int i@ = 0; i@ <= n - 1; i@++", WHOLE, NEAR),
            line("int i@ = 0; i@ != n; ++i@", WHOLE, NEAR),
            line("int i@ = n - 1; i@ >= 0; i@--", WHOLE, NEAR),
            line("int i@ = n; i@-- > 0;", WHOLE, NEAR),
            line("int i@ = p; i@ < n; i@++", "i@; i@; i@ - p", NEAR),
            line("int i@ = 0; i@ < n - p; i@++", "i@; i@ + p", NEAR),
            line("int i@ = 1; i@ < n - 1; i@++", "i@; i@; i@ - 1; i@ + 1", NEAR),
            line("int i@ = 5; i@ < n - 7; i@++", "i@; i@ - 5; i@ - 4; i@ + 4; i@ + 7", NEAR),
            line("int i@ = p; i@ < n; i@ += 3", WHOLE, NEAR),
            line("int i@ = 0; i@ < n; i@ += p + 1", WHOLE, NEAR),
            line("int i@ = n - 1; i@ > 1; i@ -= 2", "i@, i@ - 1; i@ - 2", NEAR),
            line("int i@ = 0; i@ + 1 < n; i@ += 2", "i@, i@ + 1", NEAR),
            line("int i@ = 0; i@ < n / 2; i@++", "2 * i@, 2 * i@ + 1; i@, i@ + n / 2; i@, n - 1 - i@", NEAR),
            line("int i@ = 0; i@ < n / 4; i@++", "4 * i@, 4 * i@ + 1, (i@ << 2) + 2, i@ * 4 + 3; i@", "i@ * p; 3 * i@"),
            line("int i@ = -n; i@ < 0; i@++", "i@ + n; ~i@", "-i@ / 2 % n"),
            line("int i@ = Integer.MAX_VALUE - n; i@ < Integer.MAX_VALUE; i@++",
                    "i@ - (Integer.MAX_VALUE - n); Integer.MAX_VALUE - 1 - i@", "i@ % n"),
            line("int i@ = 0; i@ < Math.min(n, 9); i@++", WHOLE, "i@ * 0x40000000 * 4; i@ * 65536 * 65536 + i@"),
            shape("for (long c@ = 0; c@ < n; c@++) {\nint i@ = (int) c@;\n#}", "i@", WHOLE, NEAR, ""),
            shape("int c@ = 0;\nwhile (c@ < n) {\nint i@ = c@++;\n#}", "i@", WHOLE, NEAR, ""),
            shape("for (int i@ = 0, j@ = n - 1; i@ < j@; i@++, j@--) {\n#}", "i@; j@", "i@, j@", NEAR, ""),
            shape("for (short i@ = 0; i@ < Math.min(n, 300); i@++) {\n#}", "i@", WHOLE, NEAR, ""),
            shape("int left@ = p;\nfor (; left@ < n; left@ += 2) {\nint i@ = left@;\n#}", "i@", WHOLE, NEAR, ""),
            shape("int left@ = 0;\nfor (int i@ = 0; i@ < n / 3; i@++) {\nint j@ = left@;\nleft@ += 3;\n#}",
                    "i@; j@", "j@, j@ + 1, j@ + 2; i@", NEAR, ""),
            shape("int left@ = n;\nif (n > 0) do {\nint i@ = --left@;\n#} while (left@ > p);", "i@", WHOLE, NEAR, ""),
            shape("for (int e@ : ib) {\n#}", "e@", "", "Math.floorMod(e@, ib.length)", ""));

    private static final List<Shape> NESTS = List.of(
            nest(ROWS, COLUMNS, FLAT),
            nest(ROWS, COLUMNS, FLAT),
            nest(COLUMNS, ROWS, FLAT),
            nest(ROWS, "for (int j@ = w - 1; j@ >= 0; j@--)", FLAT),
            nest("for (int i@ = h - 1; i@ >= 0; i@ -= 2)", COLUMNS, FLAT),
            nest(ROWS, "for (int j@ = i@; j@ < w; j@++)", FLAT),
            nest(ROWS, "for (int j@ = 0; j@ < Math.min(i@, w); j@++)", FLAT),
            nest("for (int i@ = 1; i@ < h - 1; i@++)", "for (int j@ = 1; j@ < w - 1; j@++)",
                    "i@ * w + j@; (i@ - 1) * w + j@; (i@ + 1) * w + j@; i@ * w + j@ - 1; i@ * w + j@ + 1"),
            shape(ROWS + " {\nint row@ = i@ * w;\n" + COLUMNS + " {\n#}\n}", "i@; j@", "row@ + j@", ACROSS, "i@][j@"),
            shape("for (int c@ = 0; c@ < n; c@++) {\nint i@ = c@ / w;\nint j@ = c@ % w;\n#}", "i@; j@; c@",
                    "c@; c@; i@ * w + j@", ACROSS, ""),
            shape("for (int i@ = 0; i@ < h / 3; i@++) {\n" + COLUMNS + " {\nfor (int k@ = 0; k@ < 3; k@++) {\n#}\n}\n}",
                    "i@; j@; k@", "(i@ * w + j@) * 3 + k@; (k@ * (h / 3) + i@) * w + j@", ACROSS + "; j@ * 3 + k@", ""),
            shape("int left@ = 0;\n" + ROWS + " {\n" + COLUMNS + " {\nint c@ = left@++;\n#}\n}", "i@; j@; c@", "c@",
                    ACROSS, "i@][j@"),
            product(ROWS, COLUMNS, STEPS),
            product(ROWS, STEPS, COLUMNS),
            product(STEPS, ROWS, COLUMNS),
            shape("for (int b@ = 0; b@ < n; b@ += 8) {\nfor (int i@ = b@; i@ < Math.min(b@ + 8, n); i@++) {\n#}\n}",
                    "i@; b@", WHOLE, NEAR + "; b@", ""));

    /** One iteration for each row, which a loop in the body then walks. */
    static final Shape EACH_ROW = shape("for (int i@ = 0; i@ < h && w > 0; i@++) {\n#}", "i@", "i@", "i@ * w; 0", "");

    /** One iteration for each cell of a matrix product. */
    static final Shape EACH_CELL = nest(ROWS, COLUMNS, "i@ * w + j@");

    static Shape any(Dice dice) {
        return dice.pick(dice.percent(60) ? LINES : NESTS);
    }

    /** Random affine subscripts. Whether they collide, or even stay in bounds, is for the compiler to find out. */
    static Shape affine(Dice dice) {
        boolean nested = dice.percent(50);
        List<String> subscripts = new ArrayList<>();
        String slope = slope(dice, nested);
        for (int i = 0; i < 3; i++) {
            slope = dice.percent(30) ? slope(dice, nested) : slope;
            subscripts.add(slope + " + n / 2" + dice.pick("", "", " + 1", " - 1", " + 2", " + p", " - w", " - n / 2"));
        }
        String owned = String.join(", ", subscripts.subList(0, dice.between(1, 2)));
        String inner = "for (int j@ = 0; j@ < " + dice.pick("2", "3", "p", "w / 3", "w / 2 + 1") + "; j@++) {\n#}\n";
        String loops = "for (int i@ = 0; i@ < " + (nested ? "h / 3; i@++) {\n" + inner : "n / 9; i@++) {\n#") + "}";
        return shape(loops, nested ? "i@; j@" : "i@", owned, String.join("; ", subscripts), "");
    }

    private static String slope(Dice dice, boolean nested) {
        return nested
                ? "i@ * " + dice.pick("w", "w", "-w", "(w / 2)", "2", "3", "p") + " + j@ * " + dice.pick("1", "-1", "2")
                : "i@ * " + dice.pick("1", "2", "2", "3", "4", "-1", "-2", "p", "(p - 1)");
    }

    /** A nest in which one loop comes back to the same elements, as that of a matrix product does. */
    private static Shape product(String outer, String middle, String inner) {
        return shape(outer + " {\n" + middle + " {\n" + inner + " {\n#}\n}\n}", "i@; j@; step@", "i@ * w + j@",
                "i@ * w + step@; step@ * w + j@", "i@][j@");
    }

    /** Whether it comes back to the elements that it owns. */
    boolean revisits() {
        return loops.contains("step");
    }

    private static Shape line(String header, String owned, String shared) {
        return shape("for (" + header + ") {\n#}", "i@", owned, shared, "");
    }

    private static Shape nest(String outer, String inner, String owned) {
        return shape(outer + " {\n" + inner + " {\n#}\n}", "i@; j@", owned, ACROSS, "i@][j@; i@][w - 1 - j@");
    }

    private static Shape shape(String loops, String counters, String owned, String shared, String cells) {
        List<List<String>> sets = split(owned, "; ").stream().map(set -> split(set, ", ")).toList();
        return new Shape(loops, split(counters, "; "), sets, split(shared, "; "), split(cells, "; "));
    }

    private static List<String> split(String list, String separator) {
        return Stream.of(list.split(separator)).filter(item -> !item.isEmpty()).toList();
    }

    /** This shape with {@code @} filled in. */
    Shape named(String suffix) {
        List<List<String>> sets = owned.stream().map(set -> named(set, suffix)).toList();
        return new Shape(
                loops.replace("@", suffix), named(counters, suffix), sets, named(shared, suffix), named(cells, suffix));
    }

    private static List<String> named(List<String> texts, String suffix) {
        return texts.stream().map(text -> text.replace("@", suffix)).toList();
    }

    /** Every subscript that is in bounds. */
    List<String> subscripts() {
        return Stream.concat(owned.stream().flatMap(List::stream), shared.stream()).toList();
    }
}
