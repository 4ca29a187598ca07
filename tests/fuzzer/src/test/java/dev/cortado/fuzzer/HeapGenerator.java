package dev.cortado.fuzzer;

import java.util.List;
import java.util.stream.Stream;

/**
 * Programs over objects that exist before the work: they write fields, fill and copy arrays of objects, add to lists,
 * and replace and swap rows. Some of the objects are shared between places, and some places are null.
 */
final class HeapGenerator {
    private static final String MEMBERS = """
            static dev.cortado.GpuSupplier<Object> prepare(PARAMETERS) {
            World world = new World(ia);
            return () -> world.run();
            }
            record Point(int x, long y) {}
            static class Cell {
            int count;
            Point at;
            Cell peer;
            int[] own = new int[2];
            Cell(int count) {
            this.count = count;
            }
            }
            static final class Heavy extends Cell {
            Heavy(int count) {
            super(count);
            }
            }
            static final class World {
            int total;
            Point best;
            int[] left, right;
            Cell first, second;
            Cell[] cells, others;
            Point[] points;
            int[][] rows;
            final java.util.List<Point> list = new java.util.ArrayList<>();
            World(int[] a) {
            int size = a.length < 70 ? 70 : Math.min(a.length, 200);
            left = new int[size];
            right = new int[size];
            cells = new Cell[size];
            points = new Point[size];
            rows = new int[size][3];
            for (int i = 0; i < size; i++) {
            int v = a.length == 0 ? i : a[i %% a.length];
            left[i] = rows[i][i %% 3] = v;
            cells[i] = %s;
            points[i] = %s;
            cells[i].at = new Point(i, v);
            }
            for (int i = 0; i < size; i++) cells[i].peer = cells[%s];
            others = %s;
            first = %s;
            second = %s;
            list.add(points[1]);
            }
            Object run() {
            int size = left.length;
            Point[] made = new Point[size];
            Cell[] fresh = new Cell[size];
            java.util.List<Point> kept = new java.util.ArrayList<>();
            Point one = new Point(total, 1);
            for (int i = 0; i < size; i++) right[i] = left[i] >> 3;
            #return %s;
            }
            static int hash(Point p) {
            return p == null ? -1 : p.x * 31 + (int) p.y;
            }
            }""";

    private final Dice dice;

    private HeapGenerator(long seed) {
        dice = new Dice(seed);
    }

    static Program program(long seed) {
        HeapGenerator generator = new HeapGenerator(seed);
        Node body = Node.block(Stream.generate(generator::step).limit(generator.dice.between(1, 4)).toList());
        return new Program(seed, Node.statement(generator.members(), body));
    }

    private String members() {
        return MEMBERS.formatted(
                dice.pick("new Cell(v)", "new Cell(v)", "i % 3 == 0 ? new Heavy(v) : new Cell(v)",
                        "i == 50 ? cells[7] : new Cell(v)"),
                dice.pick("new Point(v, i)", "i % 9 == 8 ? null : new Point(v, i)",
                        "i % 4 == 3 ? points[0] : new Point(v, 0)"),
                dice.pick("i", "size - 1 - i", "i / 2"),
                dice.pick("cells", "cells.clone()", "new Cell[size]"),
                dice.pick("cells[3]", "new Cell(5)", "new Cell(5)"),
                dice.pick("first", "cells[4]", "new Cell(6)"),
                dice.pick("null", "made", "made", "fresh", "kept", "made[2]", "cells[right[0] & 7]", "left",
                        "new Object[] {made, one}", "new Object[] {fresh, fresh[1], made, kept}"));
    }

    private Node step() {
        if (dice.percent(25)) {
            return Node.statement(single());
        }
        Node body = Node.block(Stream.generate(() -> Node.statement(each())).limit(dice.between(1, 2)).toList());
        String loop = "for (int i = 0; i < size; i++) {\n#}";
        return Node.statement(dice.percent(15) ? "for (int t = 0; t < 2; t++) {\n" + loop + "\n}" : loop, body);
    }

    private String single() {
        return dice.pick(
                "{\nint[] old = left;\nleft = right;\nright = old;\n}",
                "{\nint[] old = rows[1];\nrows[1] = rows[right[2] & 7];\nrows[right[2] & 7] = old;\n}",
                "{\nint k = right[2] & 7;\nint[] old = rows[1];\nrows[1] = rows[k];\nrows[k] = old;\nold[0]++;\n}",
                "{\nCell old = first;\nfirst = second;\nsecond = old;\n}",
                "first.count += second.count + 1;",
                "(right[1] % 2 == 0 ? first : second).at = one;",
                "total = first.count - cells[3].count;",
                "best = " + dice.pick("one", "made[1]", "points[2]", "null") + ";",
                "if (right[0] > 0) right = new int[size];",
                "System.arraycopy(" + dice.pick("made", "points") + ", 0, " + dice.pick("made", "points") + ", 1, 60);",
                "made = " + dice.pick("made.clone()", "points.clone()", "java.util.Arrays.copyOf(made, size)") + ";",
                "for (int i = 0; i < size; i++) fresh[i] = new Cell(left[i]);");
    }

    private String each() {
        String action = dice.pick(List.of(
                "right[i] = " + number() + ";",
                "right[i] += " + number() + ";",
                "total += " + number() + ";",
                "cells[i].count " + dice.pick("=", "+=", "^=") + " " + number() + ";",
                "cells[i].peer.count += left[i];",
                "cells[i].own[i & 1] = " + number() + ";",
                "cells[i].at = " + point() + ";",
                "made[i] = " + point() + ";",
                "made[" + dice.pick("i", "size - 1 - i") + "] = " + point() + ";",
                "points[i] = " + point() + ";",
                "others[i] = " + dice.pick("cells[size - 1 - i]", "first", "null", "new Cell(i)") + ";",
                "fresh[i] = new Cell(" + number() + ");",
                "(fresh[i] = new Cell(i)).at = " + point() + ";",
                "if (fresh[i] != null) fresh[i]." + dice.pick("count", "own[1]") + " += " + number() + ";",
                dice.pick("kept", "kept", "list") + ".add(" + point() + ");",
                "rows[i] = new int[] {i, " + number() + ", rows[i][0]};",
                "rows[i][1] += " + number() + ";",
                "{\nPoint twice = " + point() + ";\nmade[i] = twice;\ncells[i].at = twice;\n}"));
        return dice.percent(35) ? "if (" + condition() + ") " + action : action;
    }

    private String point() {
        return dice.pick("new Point(i, " + number() + ")", "new Point(left[i], 2)", "points[i]", "made[i]", "one",
                "cells[i].at", "null", "(" + condition() + " ? one : new Point(i, 3))");
    }

    private String number() {
        return dice.pick("i", "left[i]", "left[i]", "cells[i].count", "cells[i].own[0]", "hash(cells[i].at)",
                "hash(points[i])", "hash(made[i])", "first.count", "rows[i][2]", "cells[i].at.x", "list.size()",
                "(others[i] == null ? 0 : others[i].count)", "(fresh[i] == null ? 0 : fresh[i].count)");
    }

    private String condition() {
        return dice.pick("left[i] > 0", "i % 3 == 0", "cells[i] instanceof Heavy", "cells[i] == first",
                "cells[i].peer != cells[i]", "points[i] != null");
    }
}
