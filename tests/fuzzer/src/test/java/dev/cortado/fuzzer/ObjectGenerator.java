package dev.cortado.fuzzer;

import java.util.List;
import java.util.stream.Stream;

/** Programs whose iterations create, alias, link, swap and mutate objects, and throw and catch. */
final class ObjectGenerator {
    private static final String MEMBERS = """
            static Object run(PARAMETERS) {
            int[] out = new int[n];
            for (int i = 0; i < n; i++) {
            int v = ia[i], u = i;
            Cell a = new Cell(v), b = new Cell(1), c = null;
            Value r = new One(v), s = FIXED;
            int[] left = ib, right = null;
            #out[i] = u + hash(a) + 3 * hash(b) + 5 * hash(c) + 7 * hash(r) + 11 * hash(s);
            }
            return out;
            }
            static final class Cell {
            int count;
            Cell link;
            Value value;
            Cell(int count) {
            this.count = count;
            }
            Cell step(int by) {
            for (int k = 0; k < (by & 3); k++) count += k;
            return by % 3 == 0 ? this : new Cell(count ^ by);
            }
            }
            interface Value {
            int get();
            }
            record One(int get) implements Value {}
            record Two(int low, Cell high) implements Value {
            public int get() {
            return low + hash(high);
            }
            }
            static final Value FIXED = new One(42), OTHER = new One(-5);
            static int hash(Cell cell) {
            return cell == null ? -1 : cell.count;
            }
            static int hash(Value value) {
            return value == null ? -2 : value.get();
            }
            static int odd(int value) {
            if (value % 4 == 0) throw new IllegalStateException("even: " + value);
            return value;
            }""";

    private final Dice dice;

    private ObjectGenerator(long seed) {
        dice = new Dice(seed);
    }

    static Program program(long seed) {
        return new Program(seed, Node.statement(MEMBERS, new ObjectGenerator(seed).block(3)));
    }

    private Node block(int depth) {
        return Node.block(Stream.generate(() -> statement(depth)).limit(dice.between(1, 3)).toList());
    }

    private Node statement(int depth) {
        if (depth == 0 || dice.percent(55)) {
            return Node.statement(simpleStatement());
        }
        String counter = dice.name("k");
        String loop = "for (int %s = 0; %1$s < ((v >> %d) & 3); %1$s++) {\nu += %1$s;\n".formatted(counter, depth);
        String caught = dice.pick("RuntimeException", "NullPointerException", "IllegalStateException");
        String form = dice.pick(
                "if (" + condition() + ") {\n#} else {\n#}",
                "if (" + condition() + ") {\n#}\n#",
                loop + "#}\n#",
                loop + "#if (" + condition() + ") " + dice.pick("break", "continue") + ";\n#}",
                "try {\n#} catch (" + caught + " " + dice.name("e") + ") {\n#}",
                "try {\n#} finally {\n#}");
        return Node.statement(form, block(depth - 1), block(depth - 1));
    }

    private String simpleStatement() {
        String target = variable();
        String held = dice.name("held");
        String captured = "Cell %s = %s;\n".formatted(held, variable());
        return dice.pick(List.of(
                target + " = " + cell() + ";",
                target + " = " + cell() + ";",
                captured + "a = b;\nb = " + held + ";",
                captured + "r = () -> ++" + held + ".count;",
                guarded(target, ".count += " + number()),
                guarded(target, ".count *= 3"),
                guarded(target, ".link = " + cell()),
                guarded(target, ".value = " + value()),
                dice.pick("r", "s") + " = " + value() + ";",
                "u = u * 31 + " + number() + ";",
                dice.pick("left", "right") + " = " + dice.pick("left", "right", "ic", "null", "ga[i % h]") + ";"));
    }

    private String guarded(String target, String action) {
        return (dice.percent(85) ? "if (" + target + " != null) " : "") + target + action + ";";
    }

    private String variable() {
        return dice.pick("a", "a", "b", "b", "c");
    }

    private String cell() {
        String other = variable();
        return dice.pick(
                other,
                other,
                "new Cell(" + number() + ")",
                "new Cell(u)",
                "(%s ? %s : %s)".formatted(condition(), other, dice.pick("a", "b", "null")),
                "(%s == null ? b : %1$s%s)".formatted(other, dice.pick(".link", ".step(u)")));
    }

    private String value() {
        return dice.pick(
                "r",
                "s",
                dice.pick("FIXED", "OTHER", "null"),
                "new One(" + number() + ")",
                "new Two(u, " + variable() + ")",
                "(%s == null ? r : %1$s.value)".formatted(variable()));
    }

    private String number() {
        String array = dice.pick("left", "right");
        return dice.pick(
                "v",
                "hash(" + variable() + ")",
                "hash(" + dice.pick("r", "s") + ")",
                "(%s == null ? 0 : %1$s[i %% w] + %1$s.length)".formatted(array),
                dice.pick("(s instanceof One ? 1 : 2)", "odd(u)", "u", "9 / (u & 7)"));
    }

    private String condition() {
        return dice.pick(
                "(v & " + (1 << dice.between(0, 3)) + ") == 0",
                "(u & 1) == 0",
                variable() + " == " + dice.pick("a", "b", "c", "null"),
                "hash(" + variable() + ") > 0");
    }
}
