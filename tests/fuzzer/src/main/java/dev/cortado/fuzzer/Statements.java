package dev.cortado.fuzzer;

import static dev.cortado.fuzzer.Kind.BOOLEAN;
import static dev.cortado.fuzzer.Kind.INT;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Draws the statements of a loop's body or of a helper. Every loop among them ends within a few iterations. */
final class Statements {
    private Statements() {}

    static Node block(Scope outer, int depth) {
        return Node.block(list(outer.nested(), outer.dice.between(1, 3), depth));
    }

    /** The variables that they declare are added to {@code scope}. */
    static List<Node> list(Scope scope, int count, int depth) {
        List<Node> statements = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            statements.add(draw(scope, depth));
        }
        return statements;
    }

    private static Node draw(Scope scope, int depth) {
        Dice dice = scope.dice;
        if (scope.risksFault()) {
            String type = dice.pick("IllegalStateException", "IllegalArgumentException");
            String text = "if (# %% 257 == 5) throw new %s(\"%s\");".formatted(type, dice.name("problem "));
            return Node.statement(text, Expressions.any(scope, INT));
        }
        if (depth > 0 && dice.percent(45)) {
            return compound(scope, depth - 1);
        }
        int choice = dice.between(0, 9);
        if (choice < 3 && !scope.assignable.isEmpty()) {
            return assignment(scope);
        } else if (choice < 5 && !scope.targets.isEmpty()) {
            return store(scope, dice.pick(List.copyOf(scope.targets.keySet())));
        } else if (choice < 6 && !scope.reductions.isEmpty()) {
            return dice.pick(scope.reductions).draw(scope);
        } else if (choice == 6 && !scope.exits.isEmpty()) {
            return Node.statement("if (#) " + dice.pick(scope.exits), Expressions.any(scope, BOOLEAN));
        }
        return declaration(scope);
    }

    static Node declaration(Scope scope) {
        Dice dice = scope.dice;
        String type = dice.percent(10) ? dice.pick("byte", "short", "char") : dice.pick(Kind.VALUES).java;
        Variable local = new Variable(type, dice.name("v"));
        Node value = Expressions.any(scope, local.kind());
        scope.readable.add(local);
        scope.assignable.add(local);
        return Node.statement(type + " " + local.name() + " = " + local.narrowed("#") + ";", value);
    }

    private static Node assignment(Scope scope) {
        Variable target = scope.dice.pick(scope.assignable);
        Variable other = scope.dice.pick(scope.assignable);
        if (other != target && other.type().equals(target.type())) {
            String swap = "{\n%s old = %s;\n%2$s = %s;\n%3$s = old;\n}";
            return Node.statement(swap.formatted(target.type(), target.name(), other.name()));
        }
        return update(scope, target, target.name(), scope.innerLoops > 0);
    }

    static Node store(Scope scope, Variable array) {
        List<String> owned = scope.targets.get(array);
        String element = array.name() + "[" + scope.subscript(array, owned) + "]";
        // Time steps around the loop repeat the update too, and matter if that may be regrouped.
        return update(scope, array, element, scope.innerLoops > 0 || scope.hazards > 0 || scope.regroups);
    }

    /** Where it may run {@code repeatedly} on one place, a float update must not be a sum that may be regrouped. */
    private static Node update(Scope scope, Variable target, String place, boolean repeatedly) {
        Dice dice = scope.dice;
        String operation;
        if (target.kind().isFloat()) {
            boolean replaces = repeatedly && (scope.regroups || dice.percent(50));
            operation = replaces ? "= # * 0.75f - 1" : dice.pick("= #", "= #", "+= #", "*= #");
        } else if (dice.percent(60)) {
            operation = "= " + target.narrowed("#");
        } else {
            operation = target.kind() == BOOLEAN ? "^= #" : dice.pick("+= #", "-= #", "*= #", "^= #", ">>>= #");
        }
        return Node.statement(place + " " + operation + ";", Expressions.any(scope, target.kind()));
    }

    private static Node compound(Scope scope, int depth) {
        return switch (scope.dice.between(0, 9)) {
            case 0, 1 -> Node.statement("if (#) {\n#}", Expressions.any(scope, BOOLEAN), block(scope, depth));
            case 2, 3 -> Node.statement("if (#) {\n#} else {\n#}",
                    Expressions.any(scope, BOOLEAN), block(scope, depth), block(scope, depth));
            case 4 -> selection(scope, depth);
            case 5 -> privateArray(scope, depth);
            default -> scope.innerLoops < 2 ? innerLoop(scope, depth) : declaration(scope);
        };
    }

    private static Node selection(Scope scope, int depth) {
        String text = scope.dice.pick(
                "switch (# & 3) {\ncase 0: {\n#}\ncase 1: {\n#break;\n}\ncase 2: break;\ndefault: {\n#}\n}",
                "switch (# % 20) {\ncase -7, 1 -> {\n#}\ncase 3, 1000 -> {\n#}\ndefault -> {\n#}\n}");
        return Node.statement(
                text, Expressions.any(scope, INT), block(scope, depth), block(scope, depth), block(scope, depth));
    }

    private static Node innerLoop(Scope outer, int depth) {
        Dice dice = outer.dice;
        String counter = dice.name("k");
        String label = dice.name("loop");
        String text = dice.pick(
                "LABEL: for (int @ = 0; @ < " + dice.pick("1", "3", "4", "9", "p") + "; @++) {\nBODY}",
                "LABEL: for (int @ = 0, end@ = # & 7; @ < end@; @++) {\nBODY}",
                "LABEL: for (int @ = # % 6; @ > -2; @ -= 2) {\nBODY}",
                "LABEL: for (int @ = # & 63; @ != 0; @ >>= 1) {\nBODY}",
                "{\nint @ = # & 3;\nLABEL: do {\nBODY} while (--@ > 0);\n}",
                "{\nint @ = 0;\nLABEL: while (true) {\nif (++@ > 5 || # > 9) break;\nBODY}\n}");
        Stream<Node> header = text.contains("#") ? Stream.of(Expressions.any(outer, INT)) : Stream.of();
        Scope scope = outer.nested();
        scope.innerLoops++;
        scope.readable.add(new Variable("int", counter));
        scope.exits.addAll(List.of("break " + label + ";", "continue " + label + ";"));
        Node[] children = Stream.concat(header, Stream.of(block(scope, depth))).toArray(Node[]::new);
        return Node.statement(text.replace("@", counter).replace("LABEL", label).replace("BODY", "#"), children);
    }

    private static Node privateArray(Scope outer, int depth) {
        Dice dice = outer.dice;
        Variable array = new Variable(dice.pick("int", "int", "long", "float", "byte"), dice.name("own"));
        String varying = dice.pick(outer.readable.stream().filter(variable -> variable.kind() == INT).toList()).name();
        String length = outer.risksFault() ? varying + " % 9" : dice.pick("4", "5", "8", "p + 4");
        Scope scope = outer.nested();
        List<String> subscripts = List.of("0", "3", varying + " & 3", varying + " >>> 30");
        scope.sources.put(array, subscripts);
        scope.targets.put(array, subscripts);
        List<Node> body = new ArrayList<>(List.of(store(scope, array), store(scope, array)));
        body.addAll(list(scope, 2, depth));
        if (!outer.assignable.isEmpty()) {
            Variable target = dice.pick(outer.assignable);
            String element = array.name() + "[" + dice.pick(subscripts) + "]";
            String value = target.kind() == BOOLEAN ? element + " > 0" : "(" + target.type() + ") " + element;
            body.add(Node.statement(target.name() + " = " + value + ";"));
        }
        String text = "{\n%s[] %s = new %1$s[%s];\n#}".formatted(array.type(), array.name(), length);
        return Node.statement(text, Node.block(body));
    }
}
