package dev.cortado.fuzzer;

import java.util.List;
import java.util.stream.Stream;

/**
 * Programs whose iterations call two methods that may call each other and themselves, from branches, loops and
 * handlers. They pass, keep, replace and return numbers, arrays, records and mutable objects. Some never recurse.
 */
final class RecursionGenerator {
    private static final String MEMBERS = """
            static Object run(PARAMETERS) {
            long[] out = new long[Math.min(n, 40)];
            for (int i = 0; i < out.length; i++) {
            Cell cell = new Cell();
            cell.calls = i;
            int[] own = {i, ia[i]};
            try {
            out[i] = first(DEPTH, ia[i], own, cell, new Both(i, own)).hash();
            } catch (CAUGHT e) {
            out[i] = -1;
            }
            out[i] += 3 * cell.count + 5 * own[0] + 7 * own[1] + 11 * cell.calls;
            }
            return out;
            }
            static Both first(int d, int v, int[] p, Cell c, Both b) {
            int[] q = {v, d};
            long u = d;
            Cell e = new Cell();
            #return RESULT;
            }
            static int second(int d, int v, int[] p, Cell c, Both b) {
            int[] q = p;
            long u = v;
            Cell e = new Cell();
            #return TAIL;
            }
            static final class Cell {
            int count, calls;
            Mark mark;
            }
            static final class Mark {
            int at;
            }
            static void mark(Cell cell, int at) {
            if (at % 3 == 0) return;
            cell.mark = new Mark();
            cell.mark.at = at;
            }
            record Both(double number, int[] array) {
            long hash() {
            return (long) number + 31 * array[0] + array[array.length - 1];
            }
            }
            static int[] plus(int[] a, int by) {
            int[] sum = new int[a.length];
            for (int k = 0; k < sum.length; k++) sum[k] = a[k] + by;
            return sum;
            }""";

    private final Dice dice;
    private int callsLeft;

    private RecursionGenerator(long seed) {
        dice = new Dice(seed);
        callsLeft = dice.between(0, 4);
    }

    static Program program(long seed) {
        return new RecursionGenerator(seed).generate(seed);
    }

    private Program generate(long seed) {
        String state = "u + v + q[0] + 3 * q[q.length - 1] + 5 * e.count + e.calls + b.hash()";
        String members = MEMBERS.replace("DEPTH", dice.pick("i % 4", "ia[i] & 3", "2"))
                .replace("CAUGHT", dice.pick("IllegalStateException", "ArithmeticException", "RuntimeException"))
                .replace("RESULT", ending("first", "new Both(" + state + ", " + array() + ")"))
                .replace("TAIL", ending("second", "(int) (" + state + ")"));
        return new Program(seed, Node.statement(members, block(2), block(2)));
    }

    private String ending(String method, String value) {
        return callsLeft > 0 && dice.percent(30) ? "d > 0 && (v & 1) == 0 ? " + call(method) + " : " + value : value;
    }

    private Node block(int depth) {
        return Node.block(Stream.generate(() -> statement(depth)).limit(dice.between(1, 3)).toList());
    }

    private Node statement(int depth) {
        if (depth == 0 || dice.percent(55)) {
            return Node.statement(callsLeft > 0 && dice.percent(35) ? callStatement() : simpleStatement());
        }
        String loop = "for (int %s = 0; %1$s < (v >> %d & 1) + 1; %1$s++) {\nu += %1$s;\n"
                .formatted(dice.name("k"), depth);
        String form = dice.pick(
                "if (" + condition() + ") {\n#} else {\n#}",
                loop.replace("(v >>", "(d >>") + "#}\n#",
                loop + "#if (" + condition() + ") " + dice.pick("break", "continue") + ";\n#}",
                loop + "#}\n#",
                dice.percent(50) ? "try {\n#} catch (ArithmeticException " + dice.name("x") + ") {\n#}"
                        : "try {\n#} finally {\n#}");
        return Node.statement(form, block(depth - 1), block(depth - 1));
    }

    private String callStatement() {
        callsLeft--;
        return "if (d > 0) " + dice.pick(
                "u += " + call("second") + ";",
                "v ^= " + call("second") + ";",
                "b = " + call("first") + ";",
                "q = " + call("first") + ".array();",
                "u = u * 3 + " + call("first") + ".hash();");
    }

    private String call(String method) {
        String record = dice.pick("b", "b", "new Both(u * 0.5, " + array() + ")");
        return "%s(d - 1, %s, %s, %s, %s)".formatted(method, number(), array(), dice.pick("c", "c", "e"), record);
    }

    private String simpleStatement() {
        return dice.pick(List.of(
                "u = u * 31 + " + number() + ";",
                "v += " + number() + ";",
                "q = " + array() + ";",
                "q = plus(q, v);",
                "p = " + array() + ";",
                dice.pick("p", "q", "b.array()") + "[" + dice.pick("0", "1", "v & 1") + "] += " + number() + ";",
                dice.pick("c", "e") + ".count += " + number() + ";",
                dice.pick("c", "e") + ".calls++;",
                dice.pick("mark(e, v);", "mark(c, v);", "if (e.mark != null) u += e.mark.at++;",
                        "if (c.mark != null) v += c.mark.at;"),
                "b = new Both(b.number() + v, " + array() + ");",
                "if (v % 11 == 0) u += 100 / (v & 3);",
                "if (v % 53 == 7) throw new IllegalStateException(\"at \" + d);"));
    }

    private String array() {
        return dice.pick("p", "q", "q", "b.array()", "plus(p, d)", "new int[] {v, (int) u}",
                dice.percent(30) ? "new int[2 + (v & 3)]" : "p");
    }

    private String number() {
        return dice.pick("v", "v >> 1", "v * 5 + 1", "(int) u", "p[1]", "q[0]", "c.count", "q.length");
    }

    private String condition() {
        return dice.pick("(v & 2) == 0", "u % 3 == 0", "p[0] < q[1]", "c.count > e.count",
                dice.pick("p == q", "d > 1"));
    }
}
