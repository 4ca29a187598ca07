package dev.cortado.fuzzer;

import java.util.List;
import java.util.stream.Stream;

/**
 * A loop or nest, and the subscripts that stay in bounds within it. An {@code @} in the text stands for a suffix that
 * keeps its variables apart from those of other loops.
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
            shape("for (int b@ = 0; b@ < n; b@ += 8) {\nfor (int i@ = b@; i@ < Math.min(b@ + 8, n); i@++) {\n#}\n}",
                    "i@; b@", WHOLE, NEAR + "; b@", ""));

    /** One iteration for each row, which a loop in the body then walks. */
    static final Shape EACH_ROW = shape("for (int i@ = 0; i@ < h && w > 0; i@++) {\n#}", "i@", "i@", "i@ * w; 0", "");

    static Shape any(Dice dice) {
        return dice.pick(dice.percent(65) ? LINES : NESTS);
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
