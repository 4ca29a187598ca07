package dev.cortado.fuzzer;

import java.util.ArrayList;
import java.util.List;

/** Draws runs of loops over the same elements, which the compiler may fuse, split or leave to the host. */
final class Chains {
    private static final String CELL = "i@ * w + j@";
    /** Each touches element {@code k} in the iteration that the others do, where it touches it at all. */
    private static final List<Shape> IN_STEP = List.of(
            line("int i@ = 0; i@ < n; i@++", "i@"),
            line("int i@ = 0; i@ < n; i@++", "i@"),
            line("int i@ = 0; i@ < n; i@++", "i@"),
            line("int i@ = 0; i@ < ia.length; i@++", "i@"),
            line("int i@ = n; i@ > 0; i@--", "n - i@"),
            line("int i@ = 2; i@ < n - p; i@++", "i@"),
            nest("int i@ = 0; i@ < h; i@++", "int j@ = 0; j@ < w; j@++"),
            nest("int i@ = 0; i@ < h; i@++", "int j@ = 0; j@ < w; j@++"),
            nest("int i@ = 1; i@ < h - 1; i@++", "int j@ = 1; j@ < w - p; j@++"));

    private Chains() {}

    /** The variables that the loops compute are added to {@code scope}. */
    static List<Node> draw(Scope scope, List<Variable> arrays) {
        return scope.dice.percent(60) ? inStep(scope, arrays) : List.of(withinRows(scope, arrays));
    }

    /** Some of the arrays that pass between the loops are new, and nothing else sees them. */
    private static List<Node> inStep(Scope scope, List<Variable> arrays) {
        Dice dice = scope.dice;
        List<Variable> visible = new ArrayList<>(List.of(dice.pick(arrays), dice.pick(arrays)));
        List<Node> nodes = new ArrayList<>();
        for (int left = dice.between(2, 4); left > 0; left--) {
            if (dice.percent(50)) {
                Variable fresh = new Variable(dice.pick(Arguments.ARRAYS).type(), dice.name("between"));
                String length = scope.risksFault() ? "n - 2 * p" : dice.pick("n", "ia.length");
                nodes.add(Node.statement("%s[] %s = new %1$s[%s];".formatted(fresh.type(), fresh.name(), length)));
                visible.addAll(List.of(fresh, fresh));
            }
            if (dice.percent(20)) {
                nodes.add(Node.statement("java.util.Arrays.fill(" + dice.pick("bins", "marks", "id") + ", p);"));
            }
            nodes.addAll(loop(scope, visible, dice.pick(IN_STEP)));
        }
        return nodes;
    }

    /** One loop over many short rows or a few long ones, with several loops along each row. */
    private static Node withinRows(Scope outer, List<Variable> arrays) {
        Dice dice = outer.dice;
        Scope scope = outer.nested();
        String row = dice.name("r");
        scope.readable.add(new Variable("int", row));
        boolean few = dice.percent(35);
        String width = few ? "(n / 2)" : "w";
        String start = row + " * " + width;
        List<Node> body = new ArrayList<>();
        for (int left = dice.between(1, 3); left > 0; left--) {
            Variable array = dice.pick(arrays);
            if (dice.percent(25)) {
                Variable first = new Variable(array.type(), dice.name("first"));
                body.add(Node.statement("%s %s = %s[%s];".formatted(first.type(), first.name(), array.name(), start)));
                scope.readable.add(first);
            } else if (dice.percent(20)) {
                String text = array.name() + "[" + start + "] = " + array.narrowed("#") + ";";
                body.add(Node.statement(text, Expressions.any(scope, array.kind())));
            }
            String subscript = start + dice.pick(" + i@", " + i@", " + " + width + " - 1 - i@");
            body.addAll(loop(scope, arrays, line("int i@ = 0; i@ < " + width + "; i@++", subscript)));
        }
        String text = "if (n > 1) for (int @ = 0; @ < %s; @++) {\n#}".formatted(few ? "2" : "h");
        return Node.statement(text.replace("@", row), Node.block(body));
    }

    /** Mostly a plain map, since anything more is likely to keep the loops as they are. */
    private static List<Node> loop(Scope outer, List<Variable> arrays, Shape unnamed) {
        Dice dice = outer.dice;
        if (dice.percent(35)) {
            return Loops.draw(outer, arrays, unnamed);
        }
        Shape shape = unnamed.named(dice.name(""));
        Scope scope = outer.nested();
        Variable target = dice.pick(arrays);
        shape.counters().forEach(counter -> scope.readable.add(new Variable("int", counter)));
        scope.subscripts.addAll(shape.subscripts());
        arrays.forEach(array -> scope.sources.put(array, shape.owned().get(0)));
        scope.targets.put(target, shape.owned().get(0));
        Node store = Statements.store(scope, target);
        Node body = dice.percent(80)
                ? store
                : Node.statement("if (#) {\n#}", Expressions.any(scope, Kind.BOOLEAN), store);
        return List.of(Node.statement(shape.loops(), body));
    }

    private static Shape line(String header, String subscript) {
        return shape("for (" + header + ") {\n#}", List.of("i@"), subscript);
    }

    private static Shape nest(String rows, String columns) {
        return shape("for (" + rows + ") {\nfor (" + columns + ") {\n#}\n}", List.of("i@", "j@"), CELL);
    }

    private static Shape shape(String loops, List<String> counters, String subscript) {
        return new Shape(loops, counters, List.of(List.of(subscript)), List.of(subscript, "i@ / 2"), List.of());
    }
}
