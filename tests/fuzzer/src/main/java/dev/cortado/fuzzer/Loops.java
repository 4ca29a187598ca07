package dev.cortado.fuzzer;

import java.util.ArrayList;
import java.util.List;

/** Draws the loops that ought to run in parallel. Their iterations are independent, unless a hazard is taken. */
final class Loops {
    private final Scope outer;
    private final Dice dice;
    private final Shape shape;
    private final String label;
    private final Scope scope;
    private final List<Node> before = new ArrayList<>();

    private Loops(Scope outer, Shape shape) {
        this.outer = outer;
        this.dice = outer.dice;
        String suffix = dice.name("");
        this.shape = shape.named(suffix);
        label = "nest" + suffix;
        scope = outer.nested();
        scope.innerLoops = shape.revisits() ? 1 : 0;
        if (shape.loops().contains("left@")) {
            outer.readable.add(new Variable("int", "left" + suffix));
        }
        scope.assignable.clear();
        scope.exits.clear();
    }

    /** A loop over some of the {@code arrays}. The variables that it computes are added to {@code scope}. */
    static List<Node> draw(Scope scope, List<Variable> arrays) {
        Dice dice = scope.dice;
        boolean folds = dice.percent(14);
        Shape shape = folds ? dice.pick(List.of(Shape.EACH_ROW, Shape.EACH_CELL))
                : scope.hazards > 0 && dice.percent(30) ? Shape.affine(dice)
                : Shape.any(dice);
        Loops loop = new Loops(scope, shape);
        loop.chooseAccesses(arrays);
        return loop.finish(folds ? loop.foldingBody() : loop.body());
    }

    /** As {@link #draw(Scope, List)}, for a loop of the given shape. */
    static List<Node> draw(Scope scope, List<Variable> arrays, Shape shape) {
        Loops loop = new Loops(scope, shape);
        loop.chooseAccesses(arrays);
        return loop.finish(loop.body());
    }

    private void chooseAccesses(List<Variable> arrays) {
        shape.counters().forEach(counter -> scope.readable.add(new Variable("int", counter)));
        scope.subscripts.addAll(shape.subscripts());
        // Reads and writes in step with one another are what the widest accesses need.
        List<String> inStep = shape.owned().isEmpty() || dice.percent(50) ? null : dice.pick(shape.owned());
        arrays.forEach(array -> scope.sources.put(array, inStep == null ? scope.subscripts : inStep));
        int stores = shape.owned().isEmpty() ? 0 : dice.pick(List.of(0, 0, 1, 1, 1, 1, 2, 3));
        for (int i = 0; i < stores; i++) {
            own(dice.pick(arrays), inStep == null ? dice.pick(shape.owned()) : inStep);
        }
        if (!shape.cells().isEmpty() && dice.percent(35)) {
            scope.sources.put(dice.pick(Arguments.GRIDS), shape.cells());
            own(dice.pick(Arguments.GRIDS), List.of(dice.pick(shape.cells())));
        }
        List<Variable> freeBins = new ArrayList<>(Arguments.BINS);
        for (int i = stores == 0 ? dice.between(1, 3) : dice.between(-3, 2); i > 0; i--) {
            Variable bins = dice.pick(freeBins);
            freeBins.removeIf(other -> other == bins && (bins.kind().isFloat() || !scope.takesHazard()));
            reduce(dice.percent(45)
                    ? Reduction.toBins(scope, bins, dice.pick(scope.subscripts))
                    : Reduction.toLocal(scope, shape.counters().get(0)));
        }
        if (dice.percent(30)) {
            scope.exits.add("continue;");
        }
        if (scope.takesHazard()) {
            scope.exits.add(dice.pick("break;", "break " + label + ";"));
        }
    }

    private void own(Variable array, List<String> subscripts) {
        scope.sources.put(array, subscripts);
        scope.targets.put(array, subscripts);
    }

    private void reduce(Reduction reduction) {
        scope.reductions.add(reduction);
        if (!reduction.declaration().isEmpty()) {
            before.add(Node.statement(reduction.declaration()));
        }
        outer.readable.addAll(reduction.results());
        reduction.results().stream().filter(result -> scope.takesHazard()).forEach(scope.readable::add);
    }

    private Node body() {
        if (dice.percent(8) && scope.hazards == 0) {
            return search();
        }
        List<Node> body = Statements.list(scope, dice.pick(List.of(0, 0, 1, 2, 3, 4)), 2);
        body.addAll(effects());
        return Node.block(body);
    }

    private List<Node> effects() {
        List<Node> effects = new ArrayList<>();
        scope.targets.keySet().forEach(array -> effects.add(Statements.store(scope, array)));
        scope.reductions.forEach(reduction -> effects.add(reduction.draw(scope)));
        effects.replaceAll(effect -> dice.percent(20)
                ? Node.statement("if (#) {\n#}", Expressions.any(scope, Kind.BOOLEAN), effect)
                : effect);
        return effects;
    }

    /** Finds the first iteration of some kind, and has no other effect. */
    private Node search() {
        Variable found = new Variable("int", dice.name("found"));
        before.add(Node.statement("int " + found.name() + " = -1;"));
        outer.readable.add(found);
        String counter = shape.counters().get(0);
        String exit = found.name() + " = " + counter + ";\n" + dice.pick("break;", "break " + label + ";");
        String form = "if (" + dice.pick("$Z", "$I % 97 == 3", "$T > 19 && $Z") + ") {\n" + exit + "\n}\n";
        return Expressions.fill(scope, Kind.STATEMENT, dice.pick(Kind.NUMBERS), form, 1);
    }

    /** Folds a row or a column, as a matrix product does. */
    private Node foldingBody() {
        Variable total = new Variable(dice.pick(Kind.NUMBERS).java, dice.name("v"));
        String column = dice.name("k");
        String row = shape.counters().get(0);
        Scope inner = scope.nested();
        inner.readable.add(new Variable("int", column));
        boolean byCell = shape.counters().size() > 1;
        List<String> along = byCell
                ? List.of(row + " * w + " + column, column + " * w + " + shape.counters().get(1))
                : List.of(row + " * w + " + column, column + " * h + " + row, column);
        inner.sources.replaceAll((array, subscripts) ->
                scope.targets.containsKey(array) || Arguments.GRIDS.contains(array) ? subscripts : along);
        String term = total.kind().isFloat() && scope.regroups ? "$I % 16" : dice.pick("$T", "$T * $T");
        String form = "%s %s = 0;\nfor (int @ = 0; @ < %s; @++) {\n%2$s += %s;\n}\n"
                .formatted(total.type(), total.name(), byCell ? "Math.min(w, h)" : "w", term).replace("@", column);
        List<Node> body = new ArrayList<>(List.of(Expressions.fill(inner, Kind.STATEMENT, total.kind(), form, 1)));
        scope.readable.add(total);
        body.addAll(effects());
        return Node.block(body);
    }

    private List<Node> finish(Node body) {
        String loops = shape.loops();
        if (body.source().contains(label)) {
            loops = loops.replaceFirst("(for|while|do) ", label + ": $0");
        }
        before.add(Node.statement(loops, body));
        return before;
    }
}
