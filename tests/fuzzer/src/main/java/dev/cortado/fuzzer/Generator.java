package dev.cortado.fuzzer;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Draws a whole program: helpers, then a method of loops with scalar code and array operations between them. */
final class Generator {
    private static final int IDIOMS_PERCENT = 20;
    private static final int REGROUPING_PERCENT = 15;

    private final Dice dice;
    private final Scope scope;
    private final List<Variable> arrays = new ArrayList<>();

    private Generator(long seed) {
        dice = new Dice(seed);
        int hazards = dice.percent(30) ? dice.between(5, 30) : 0;
        scope = new Scope(dice, hazards, dice.percent(20) ? dice.between(2, 12) : 0, dice.percent(REGROUPING_PERCENT));
    }

    /** The same seed always gives the same program. */
    static Program program(long seed) {
        return new Program(seed, new Generator(seed).members());
    }

    private Node members() {
        List<Node> members = new ArrayList<>();
        for (int i = dice.between(-1, 2); i > 0; i--) {
            members.add(helper());
        }
        scope.readable.addAll(Arguments.SCALARS);
        if (dice.percent(IDIOMS_PERCENT)) {
            members.add(idioms());
            return Node.block(members);
        }
        // A few arrays, often of one type, so that accesses meet.
        for (int i = dice.between(1, 3); i > 0; i--) {
            String type = dice.pick(Arguments.ARRAYS).type();
            Arguments.ARRAYS.stream().filter(array -> array.type().equals(type)).limit(3).forEach(arrays::add);
        }
        List<Node> body = new ArrayList<>();
        if (dice.percent(40)) {
            body.add(allocation());
        }
        for (int i = dice.pick(List.of(1, 1, 1, 2, 2, 3)); i > 0; i--) {
            body.addAll(phase());
        }
        members.add(method(body));
        return Node.block(members);
    }

    private Node idioms() {
        Kind type = dice.pick(List.of(Kind.FLOAT, Kind.FLOAT, Kind.FLOAT, Kind.DOUBLE, Kind.INT, Kind.LONG));
        List<Node> body = Stream.generate(() -> Idioms.draw(scope, type)).limit(dice.percent(25) ? 2 : 1).toList();
        return Node.statement("""
                static Object run(PARAMETERS) {
                TYPE[] lines = new TYPE[Math.max(rows, cols)];
                int[] counts = new int[16];
                #return new Result(lines, counts);
                }
                record Result(TYPE[] lines, int[] counts) {}""".replace("TYPE", type.java), Node.block(body));
    }

    private Node helper() {
        Scope inside = scope.nested();
        List<Variable> parameters = List.of(new Variable("int", "p"),
                new Variable(dice.pick(Kind.VALUES).java, "a"), new Variable(dice.pick(Kind.NUMBERS).java, "b"));
        inside.readable.addAll(parameters);
        inside.assignable.addAll(parameters.subList(1, 3));
        Kind result = dice.pick(Kind.VALUES);
        inside.exits.add("return " + (result == Kind.BOOLEAN ? "b > 1" : "(" + result.java + ") b") + ";");
        String name = dice.name("helper");
        String text = "static %s %s(int p, %s a, %s b) {\np &= 3;\n#return #;\n}"
                .formatted(result.java, name, parameters.get(1).type(), parameters.get(2).type());
        Node body = Node.block(Statements.list(inside, dice.between(1, 3), 2));
        Node helper = Node.statement(text, body, Expressions.any(inside, result));
        scope.helpers.add(new Scope.Helper(result, name, parameters.stream().map(Variable::kind).toList()));
        return helper;
    }

    private Node allocation() {
        Variable model = dice.pick(arrays);
        Variable fresh = new Variable(model.type(), dice.name("out"));
        arrays.addAll(List.of(fresh, fresh));
        String length = scope.risksFault() ? "q % 50" : "ia.length";
        String value = dice.pick("new TYPE[" + length + "]", "new TYPE[" + length + "]", "@.clone()",
                "java.util.Arrays.copyOf(@, @.length + p)");
        return Node.statement(("TYPE[] " + fresh.name() + " = " + value + ";")
                .replace("TYPE", model.type()).replace("@", model.name()));
    }

    private List<Node> phase() {
        List<Node> phase = new ArrayList<>();
        if (dice.percent(30)) {
            phase.add(between());
        }
        if (dice.percent(20)) {
            phase.add(enclosedLoops());
        } else if (dice.percent(Integer.getInteger("cortado.fuzz.chains", 20))) {
            phase.addAll(Chains.draw(scope, arrays));
        } else {
            phase.addAll(Loops.draw(scope, arrays));
        }
        return phase;
    }

    /** Code that runs once, outside any loop. */
    private Node between() {
        Variable array = dice.pick(arrays);
        String value = array.narrowed("$T");
        String form = dice.pick(
                "if (n > p) @[p] = " + value + ";",
                "java.util.Arrays.fill(@, " + value + ");",
                "if (n > 3) java.util.Arrays.fill(@, p, n - 1, " + value + ");",
                "if (n > 3) System.arraycopy(OTHER, p, @, 1, n - 3);",
                "if ($Z) @ = OTHER;",
                "");
        if (!form.isEmpty()) {
            String text = form.replace("@", array.name()).replace("OTHER", sibling(array).name());
            return Expressions.fill(scope, Kind.STATEMENT, array.kind(), text + "\n", 1);
        }
        Variable element = new Variable(array.type(), dice.name("first"));
        scope.readable.add(element);
        String text = "%s %s = n > 0 ? %s[n / 2] : %s;";
        String none = array.narrowed(array.kind().literals.get(0));
        return Node.statement(text.formatted(array.type(), element.name(), array.name(), none));
    }

    private Variable sibling(Variable array) {
        return dice.pick(arrays.stream().filter(other -> other.type().equals(array.type())).toList());
    }

    /** Loops under a condition, or in time steps that may swap their buffers or stop early. */
    private Node enclosedLoops() {
        Scope inside = scope.nested();
        if (dice.percent(25)) {
            Node condition = Expressions.any(scope, Kind.BOOLEAN);
            return Node.statement("if (#) {\n#}", condition, Node.block(Loops.draw(inside, arrays)));
        }
        String step = dice.name("t");
        inside.readable.add(new Variable("int", step));
        List<Node> body = new ArrayList<>(Loops.draw(inside, arrays));
        if (dice.percent(40)) {
            body.addAll(Loops.draw(inside, arrays));
        }
        if (dice.percent(50)) {
            Variable array = dice.pick(arrays);
            String swap = "{\n%s[] old = %s;\n%2$s = %s;\n%3$s = old;\n}";
            body.add(Node.statement(swap.formatted(array.type(), array.name(), sibling(array).name())));
        }
        body.add(Node.statement("if (#) break;", Expressions.any(inside, Kind.BOOLEAN)));
        Variable last = inside.readable.get(inside.readable.size() - 1);
        Variable digest = new Variable("long", dice.name("digest"));
        String term = last.kind() == Kind.BOOLEAN ? "(" + last.name() + " ? 1 : 0)" : "(long) " + last.name();
        body.add(body.size() - 1, Node.statement("%s = %1$s * 31 + %s;".formatted(digest.name(), term)));
        if (dice.percent(60)) {
            body.remove(body.size() - 1);
        }
        scope.readable.add(digest);
        String text = "long %s = 0;\nfor (int @ = 0; @ < %s; @++) {\n#}".formatted(digest.name(), dice.pick("3", "p"));
        return Node.statement(text.replace("@", step), Node.block(body));
    }

    /** The method returns what it has computed. Each result can be dropped alone when the program shrinks. */
    private Node method(List<Node> body) {
        List<Variable> computed = scope.readable.subList(Arguments.SCALARS.size(), scope.readable.size());
        Stream<Variable> fresh = arrays.stream().distinct().filter(array -> !Arguments.ARRAYS.contains(array))
                .map(array -> new Variable(array.type() + "[]", array.name()));
        List<Variable> results = Stream.concat(computed.stream(), fresh).toList();
        List<Node> values = results.stream().map(Generator::result).toList();
        String returned = results.isEmpty() ? "null" : "#";
        String record = "";
        if (results.size() > 1) {
            returned = "new Result(#" + ", #".repeat(results.size() - 1) + ")";
            record = results.stream()
                    .map(it -> (it.type().endsWith("]") ? it.type() : it.kind().java) + " " + it.name())
                    .collect(Collectors.joining(", ", "\nrecord Result(", ") {}"));
        }
        Node[] children = Stream.concat(Stream.of(Node.block(body)), values.stream()).toArray(Node[]::new);
        String mark = scope.regroups ? "@dev.cortado.GpuKernel(reassociate = true)\n" : "";
        String text = mark + "static Object run(PARAMETERS) {\n#return " + returned + ";\n}" + record;
        return Node.statement(text, children);
    }

    private static Node result(Variable variable) {
        boolean isArray = variable.type().endsWith("]");
        return isArray ? Node.of(Kind.STATEMENT, variable.name()) : Node.of(variable.kind(), "#", variable.read());
    }
}
