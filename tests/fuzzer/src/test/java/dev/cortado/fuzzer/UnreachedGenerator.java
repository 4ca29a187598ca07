package dev.cortado.fuzzer;

import java.util.List;
import java.util.stream.Stream;

/**
 * Programs with obstacles behind flags and data, argument checks of every make, and locks. On the JVM an obstacle
 * throws an {@code AssertionError}, which shows that it was reached.
 */
final class UnreachedGenerator {
    private static final String MEMBERS = """
            enum Mode { A, B, C, D, E }
            static boolean flag = %b;
            static int level = %d;
            static Mode mode = Mode.%s;
            static String name = "%s";
            static Class<?> type = %s.class;
            static Object run(PARAMETERS) {
            int[] out = new int[n];
            for (int i = 0; i < n; i++) {
            int v = ia[i], u = i;
            double real = v / 7.0;
            Box box = new Box();
            #out[i] = u + box.add(1);
            }
            return out;
            }
            @dev.cortado.GpuExclude
            static int obstacle(int value) {
            throw new AssertionError("reached");
            }
            static int indirect(int value) {
            for (int k = 0; k < (value & 3); k++) value += k;
            return obstacle(value);
            }
            static void require(boolean holds, String message) {
            if (!holds) throw new IllegalArgumentException(message);
            }
            static final class Box {
            int count;
            synchronized int add(int step) {
            return count += step;
            }
            }
            static final class Detailed extends IllegalStateException {
            final java.util.List<Object> details = new java.util.LinkedList<>();
            Detailed(Object... values) {
            details.addAll(java.util.Arrays.asList(values));
            }
            public String getMessage() {
            return details.toString();
            }
            }""";

    private final Dice dice;

    private UnreachedGenerator(long seed) {
        dice = new Dice(seed);
    }

    static Program program(long seed) {
        UnreachedGenerator generator = new UnreachedGenerator(seed);
        Dice dice = generator.dice;
        String members = MEMBERS.formatted(dice.percent(30), dice.between(0, 3), dice.pick("A", "B", "C", "D", "E"),
                dice.pick("fast", "FAST", "slow"), dice.pick("Box", "Object", "int[]"));
        return new Program(seed, Node.statement(members, generator.block(3)));
    }

    private Node block(int depth) {
        return Node.block(Stream.generate(() -> statement(depth)).limit(dice.between(1, 3)).toList());
    }

    private Node statement(int depth) {
        if (depth == 0 || dice.percent(50)) {
            return Node.statement(simpleStatement());
        }
        String counter = dice.name("k");
        String form = dice.pick(
                "if (" + condition() + ") {\n#} else {\n#}",
                "if (" + rare() + ") {\n##u = obstacle(u);\n}",
                "for (int %s = 0; %1$s < ((v >> %d) & 3); %1$s++) {\n#}\n#".formatted(counter, depth),
                "switch (mode) {\ncase A -> {\n#}\ncase B, D -> {\n#}\ncase E -> u = obstacle(u);\ndefault -> u++;\n}",
                "synchronized (box) {\n#}\n#",
                "try {\n#} catch (ArithmeticException " + dice.name("e") + ") {\n#}",
                "try {\n#} finally {\n#}");
        return Node.statement(form, block(depth - 1), block(depth - 1));
    }

    private String simpleStatement() {
        return dice.pick(List.of(
                "u = u * 31 + v;",
                "u += box.add(v);",
                "u += 100 / (v | (i & 1));",
                "real = real * 0.5 + u;",
                "if (" + rare() + ") u = " + dice.pick("obstacle", "indirect") + "(u);",
                "u += " + rare() + " ? indirect(v) : 2;",
                "require(!(" + rare() + "), " + message() + ");",
                "if (" + rare() + ") throw new UnsupportedOperationException(" + message() + ");",
                "if (" + rare() + ") throw new Detailed(" + value() + ", " + value() + ");"));
    }

    private String message() {
        return dice.pick(
                "\"got \" + " + value() + " + ' ' + " + value(),
                "String.format(\"%s and %5s\", " + value() + ", " + value() + ")",
                "new StringBuilder(name).append(" + value() + ").toString()");
    }

    private String value() {
        return dice.pick("u", "real", "(float) real", "(long) u * v", "mode", "name", "(v > 0)",
                "ia[n - 1 - i]", "level");
    }

    private String condition() {
        return dice.percent(50) ? rare() : dice.pick("(v & 1) == 0", "u > v", "!flag", "level < 2", "mode != Mode.A");
    }

    private String rare() {
        String one = dice.pick("flag", "level > 2", "mode == Mode.C", "name.equals(\"slow\")", "type.isArray()",
                "v == 123456", "v == 654321", "u == -77777", "i == " + dice.between(0, 400));
        return dice.percent(25) ? "(" + one + dice.pick(" && ", " || ") + rare() + ")" : one;
    }
}
