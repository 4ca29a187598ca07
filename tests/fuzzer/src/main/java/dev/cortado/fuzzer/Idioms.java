package dev.cortado.fuzzer;

import static dev.cortado.fuzzer.Matrix.FLIPPED;
import static dev.cortado.fuzzer.Matrix.LEFT;
import static dev.cortado.fuzzer.Matrix.RIGHT;
import static dev.cortado.fuzzer.Matrix.SOURCE;
import static dev.cortado.fuzzer.Matrix.TARGET;

import java.util.ArrayList;
import java.util.List;

/**
 * Draws the nests that the compiler restructures, which random statements would hardly ever form: products, transposes,
 * stencils, passes over rows and columns, all pairs, nearest candidates and chains. Their float sums are inexact, and
 * must keep Java's order.
 */
final class Idioms {
    private static final String I = "for (int i = 0; i < rows; i++) {\n";
    private static final String J = "for (int j = 0; j < cols; j++) {\n";
    private static final String K = "for (int k = 0; k < depth; k++) {\n";

    private final Scope scope;
    private final Dice dice;
    private final Kind type;
    private final boolean nested;
    private final String source;
    private final String target;
    /** The operands of the text being built, in order. */
    private final List<Node> operands = new ArrayList<>();

    private Idioms(Scope scope, Kind type) {
        this.scope = scope;
        this.type = type;
        dice = scope.dice;
        nested = dice.percent(25);
        source = SOURCE.layout(dice, type, nested);
        target = TARGET.layout(dice, type, nested);
    }

    static Node draw(Scope scope, Kind type) {
        Idioms idioms = new Idioms(scope, type);
        String text = switch (scope.dice.between(0, 10)) {
            case 0, 1 -> idioms.productByCell();
            case 2 -> idioms.productInPlace();
            case 3 -> idioms.transpose();
            case 4, 5 -> idioms.stencil();
            case 6 -> idioms.rows();
            case 7 -> idioms.allPairs();
            case 8 -> idioms.nearest();
            case 9 -> idioms.columnTotals();
            default -> idioms.chain();
        };
        return new Node(Kind.STATEMENT, "{\n" + text.replace("TYPE", type.java) + "}\n", idioms.operands);
    }

    /** A random function of some values, and of integers such as loop variables. Calls must come in text order. */
    private String function(String integers, String... values) {
        Scope inside = scope.nested();
        List.of(integers.split(" ")).forEach(name -> inside.readable.add(new Variable("int", name)));
        List.of(values).forEach(value -> inside.readable.add(new Variable(type.java, value)));
        String plain = "(" + String.join(dice.pick(" * ", " + ", " - "), values) + ")";
        operands.add(dice.percent(55)
                ? Node.of(type, plain)
                : Node.of(type, "(" + plain + " + #)", Expressions.draw(inside, type, dice.between(0, 2))));
        return "#";
    }

    /** Folds a term into {@code place}. */
    private String fold(String place, String term) {
        String form = dice.pick("@ += %s;", "@ += %s;", "@ += %s;", "@ += %s;", "@ = @ - %s;", "@ = Math.min(@, %s);",
                "@ = Math.max(%s, @);", "@ = @ / 2 + %s;");
        return form.formatted(term).replace("@", place) + "\n";
    }

    private String cells() {
        return dice.pick(I + J, I + J, I + J, J + I, I + J.replace("j = 0", "j = i"), I.replace("i = 0", "i = p") + J,
                I + "for (int j = cols - 1; j >= 0; j--) {\n");
    }

    private String depth() {
        return dice.pick(K, K, K, K, K.replace("k = 0", "k = p"), K.replace("k++", "k += 2"),
                "for (int k = depth - 1; k >= 0; k--) {\n", K.replace("k < depth", "k < Math.min(i, depth)"));
    }

    private String term() {
        String a = LEFT.layout(dice, type, nested).formatted("i", "k");
        String b = RIGHT.layout(dice, type, nested).formatted("k", "j");
        return dice.percent(60) ? a + " * " + b : function("i j k", a, b);
    }

    private String productByCell() {
        String cell = target.formatted("i", "j");
        return cells() + "TYPE sum = " + dice.pick("0", "0", cell, source.formatted("i", "j") + " * 3", "i - j") + ";\n"
                + depth() + dice.pick("", "", "", "", "if (k == j) continue;\n") + fold("sum", term()) + "}\n"
                + cell + dice.pick(" = ", " = ", " += ")
                + (dice.percent(50) ? "sum" : function("i j", source.formatted("i", "j"), "sum")) + ";\n}\n}\n";
    }

    private String productInPlace() {
        String cell = target.formatted("i", "j");
        if (dice.percent(30)) {
            String clear = dice.pick("", J + cell + " = 0;\n}\n");
            return I + clear + depth() + "TYPE a = " + LEFT.layout(dice, type, nested).formatted("i", "k") + ";\n"
                    + dice.pick("", "", "if (a == 0) continue;\n") + J
                    + fold(cell, "a * " + RIGHT.layout(dice, type, nested).formatted("k", "j")) + "}\n}\n}\n";
        }
        String loops = dice.pick(I + J + depth(), I + depth() + J, K + I + J, K + J + I, J + I + depth(), J + K + I);
        return loops + dice.pick("", "", "", "if (j < 2) continue;\n") + fold(cell, term()) + "}\n}\n}\n";
    }

    private String transpose() {
        String flipped = FLIPPED.layout(dice, type, nested).formatted("j", "i");
        String loops = cells() + dice.pick("", "", "", "if (i + j == 40) continue;\n");
        return loops + (dice.percent(60)
                ? flipped + dice.pick(" = ", " = ", " += ") + function("i j", source.formatted("i", "j"))
                : target.formatted("i", "j") + " = " + function("i j", flipped, source.formatted("i", "j")))
                + ";\n}\n}\n";
    }

    private String stencil() {
        String radius = dice.pick("1", "1", "2", "p");
        String window = "TYPE sum = 0;\nfor (int dy = -R; dy <= R; dy++) {\nfor (int dx = -R; dx <= R; dx++) {\n"
                .replace("R", radius);
        String interior = "for (int i = R; i < rows - R; i++) {\nfor (int j = R; j < cols - R; j++) {\n";
        String near = source.formatted("(i + dy)", "(j + dx)");
        String weight = dice.pick("(dx + 2 * dy)", "TABLE[(dy + 3) + (dx & 1)]", "3");
        String store = "}\n}\n" + target.formatted("i", "j") + " = sum;\n}\n}\n";
        String sweep = switch (dice.between(0, 3)) {
            case 0 -> interior.replace("R", radius) + window + fold("sum", near + " * " + weight) + store;
            case 1 -> cells() + window + "if (i + dy < 0 || i + dy >= rows || j + dx < 0 || j + dx >= cols) continue;\n"
                    + fold("sum", function("dx dy", near)) + store;
            case 2 -> cells() + window + "int row = Math.min(Math.max(i + dy, 0), rows - 1);\nint col = "
                    + dice.pick("Math.max(0, Math.min(cols - 1, j + dx))", "Math.floorMod(j + dx, cols)",
                            "j + dx < 0 ? 0 : j + dx >= cols ? cols - 1 : j + dx")
                    + ";\n" + fold("sum", source.formatted("row", "col") + " * " + weight) + store;
            default -> dice.pick(interior.replace("R", "1"),
                            cells() + "if (i == 0 || j == 0 || i == rows - 1 || j == cols - 1) continue;\n")
                    + target.formatted("i", "j") + " = " + function("i j", source.formatted("(i - 1)", "j"),
                            source.formatted("(i + 1)", "j"), source.formatted("i", "(j - 1)"),
                            source.formatted("i", "(j + 1)")) + " / 4;\n}\n}\n";
        };
        String swap = "var old = %s;\n%1$s = %s;\n%2$s = old;\n"
                .formatted(SOURCE.name(type, nested), TARGET.name(type, nested));
        return dice.percent(35) ? "for (int t = 0; t < p; t++) {\n" + sweep + swap + "}\n" : sweep;
    }

    /** Several passes over each row or column, as in a softmax or a matrix-vector product. */
    private String rows() {
        boolean byRow = dice.percent(75);
        String in = source.formatted("i", "j");
        String out = target.formatted("i", "j");
        String vector = FLIPPED.name(type, false);
        String inner = byRow ? J : I;
        StringBuilder text = new StringBuilder(byRow ? I : J).append("TYPE last = 1;\n");
        for (int pass = dice.between(1, 3); pass > 0; pass--) {
            String total = dice.name("total");
            String element = dice.pick(in, in, out);
            String other = dice.pick("last", "last", vector + (byRow ? "[j]" : "[i]"));
            text.append("TYPE ").append(total).append(" = 0;\n").append(inner)
                    .append("TYPE e = ").append(function("i j", element, other)).append(";\n")
                    .append(dice.pick("", "", out + " = e;\n"))
                    .append(dice.pick(fold(total, "e"), fold(total, "e"), "if (e > @) @ = e;\n".replace("@", total)))
                    .append("}\nlast = ").append(total).append(";\n");
        }
        String perLine = byRow ? "lines[i] = last;\n" : "lines[j] = last;\n";
        String rescale = inner + out + " = " + out + " * 3 - last;\n}\n";
        return text + dice.pick(rescale, perLine, perLine + rescale) + "}\n";
    }

    private String allPairs() {
        String points = SOURCE.name(type, false);
        String others = dice.pick(points, FLIPPED.name(type, false));
        return "int count = Math.min(rows * cols, 3 * rows + depth);\nfor (int i = 0; i < count; i++) {\n"
                + "TYPE sum = 0;\nTYPE best = 1000;\nint nearest = -1;\n"
                + "for (int j = " + dice.pick("0", "0", "0", "i + 1") + "; j < count" + dice.pick("", " / 3")
                + "; j++) {\n" + dice.pick("", "", "if (i == j) continue;\n")
                + "TYPE d = " + others + "[j] - " + points + "[i];\n"
                + fold("sum", function("i j", "d", "d", others + "[j]"))
                + dice.pick("", "if (d * d < best) {\nbest = d * d;\nnearest = j;\n}\n") + "}\n"
                + TARGET.name(type, false) + "[i] " + dice.pick("=", "+=") + " sum + nearest;\n}\n";
    }

    /** Each row against each of many candidates, as in k-means or a dense layer. */
    private String nearest() {
        return I + "TYPE best = " + dice.pick("1000", "0", "i") + ";\nint nearest = -1;\n"
                + dice.pick(J, J, J.replace("j = 0", "j = p"), "for (int j = cols - 1; j >= 0; j--) {\n")
                + "TYPE sum = " + dice.pick("0", "0", "j") + ";\n" + depth() + fold("sum", term()) + "}\n"
                + dice.pick("if (sum < best) {\nbest = sum;\nnearest = j;\n}\n", fold("best", "sum"),
                        fold("best", "sum") + target.formatted("i", "j") + " = best;\n")
                + "}\nlines[i] = best + nearest;\n}\n";
    }

    /** An inner loop that folds into an element rather than a variable. */
    private String columnTotals() {
        String total = FLIPPED.name(type, false) + "[j]";
        return dice.pick(J + I, I + J) + dice.pick("", "", "if (i == j) continue;\n")
                + fold(total, function("i j", source.formatted("i", "j"))) + "}\n}\n";
    }

    /** Element-wise loops through temporaries, some of which read a neighbour or overwrite an earlier array. */
    private String chain() {
        List<String> arrays = new ArrayList<>(List.of(SOURCE.name(type, false), FLIPPED.name(type, false)));
        StringBuilder text = new StringBuilder("int size = rows * cols;\n");
        for (int links = dice.between(2, 4); links > 0; links--) {
            String latest = arrays.get(arrays.size() - 1);
            String earlier = dice.pick(arrays);
            boolean fresh = links > 1 && dice.percent(80);
            String next = fresh ? dice.name("temp") : links > 1 ? earlier : TARGET.name(type, false);
            String loop = dice.pick("0; i < size", "0; i < size", "0; i < " + latest + ".length", "p; i < size - 1");
            String at = next.equals(latest) ? "i" : dice.pick("i", "i", "i", "i", "size - 1 - i", "i / 2", "0");
            text.append(fresh ? "TYPE[] " + next + " = new TYPE[size];\n" : "")
                    .append("for (int i = ").append(loop).append("; i++) {\n")
                    .append(dice.pick("", "", "", "if (i % 5 != 1) ")).append(next).append("[i] = ")
                    .append(function("i", earlier + "[i]", latest + "[" + at + "]")).append(";\n}\n")
                    .append(dice.pick("", "", "", "", "", "if (size > 2) " + earlier + "[1] = " + next + "[2];\n"));
            arrays.add(next);
        }
        String count = "for (int i = 0; i < size; i++) counts[(int) " + dice.pick(arrays) + "[i] & 15]++;\n";
        return text + dice.pick("", count);
    }
}
