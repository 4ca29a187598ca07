package dev.cortado.fuzzer;

import java.util.ArrayList;
import java.util.List;

/**
 * Matrix products of narrow and wide operands, in any layout and loop order. The values are small whole numbers, so
 * every sum is exact however it is grouped, and one operand has more bits than a single part holds.
 */
final class ProductGenerator {
    private static final String MEMBERS = """
            static final class Data {
            int batches = %d, rows = %d, columns = %d, depth = %d, blocks = depth / %d;
            java.util.Random random = new java.util.Random(%d);
            int[] order = random.ints(rows, 0, rows).toArray();
            float[] scales = new float[batches * columns * blocks];
            %s
            Data() {
            for (int at = 0; at < scales.length; at++) scales[at] = (1 << random.nextInt(3)) / 2f;
            %s
            }
            int draw(int least, int most) {
            return least + random.nextInt(most - least + 1);
            }
            }
            static dev.cortado.GpuSupplier<Object> prepare(Object... unused) {
            Data data = new Data();
            return () -> run(data);
            }
            @dev.cortado.GpuKernel(fastMath = %b)
            static Object run(Data data) {
            int batches = data.batches, rows = data.rows, columns = data.columns, depth = data.depth;
            int blocks = data.blocks;
            %s[] out = new %<s[batches * rows * columns];
            %s
            return out;
            }
            """;
    private static final int BLOCK = 16;

    /** How a number is stored and read, and the least and the greatest that is stored. */
    private enum Format {
        HALF("short", "dev.cortado.SmallFloats.toFP16(%s)", "dev.cortado.SmallFloats.fromFP16(%s)", -2047, 2047),
        BRAIN("short", "dev.cortado.SmallFloats.toBF16(%s)", "Float.intBitsToFloat(%s << 16)", -255, 255),
        BYTE("byte", "(byte) %s", "%s", -128, 127),
        NIBBLE("byte", "(byte) %s", "((%s & 15) - 8)", -128, 127),
        UNSIGNED("byte", "(byte) %s", "(%s & 0xff)", 0, 255),
        SHORT("short", "(short) %s", "%s", -4500, 4500),
        FLOAT("float", "%s", "%s", -4500, 4500);

        final String type;
        final String store;
        final String read;
        final int least;
        final int most;

        Format(String type, String store, String read, int least, int most) {
            this.type = type;
            this.store = store;
            this.read = read;
            this.least = least;
            this.most = most;
        }
    }

    private final Dice dice;
    private final boolean isInteger;
    private final boolean isAligned;
    private final List<String> fields = new ArrayList<>();
    private final List<String> fills = new ArrayList<>();

    private ProductGenerator(long seed) {
        dice = new Dice(seed);
        isInteger = dice.percent(20);
        isAligned = dice.percent(60);
    }

    static Program program(long seed) {
        return new Program(seed, Node.statement(new ProductGenerator(seed).members(seed)));
    }

    private String members(long seed) {
        boolean hasBlocks = !isInteger && dice.percent(25);
        boolean isDeep = dice.percent(10);
        int depth = isDeep ? dice.between(1030, 2100) : dice.between(1, 300);
        depth = hasBlocks || isAligned ? (depth + BLOCK - 1) / BLOCK * BLOCK : depth;
        int batches = !isDeep && dice.percent(20) ? 2 : 1;
        String loops = loops(hasBlocks, batches > 1);
        return MEMBERS.formatted(batches, side(isDeep), side(isDeep), depth, BLOCK, seed, String.join("\n", fields),
                String.join("\n", fills), !isInteger, isInteger ? "int" : "float", loops);
    }

    private int side(boolean isDeep) {
        int points = dice.between(2, !isDeep && dice.percent(20) ? 270 : 60);
        return isAligned ? (points + 7) / 8 * 8 : points;
    }

    private String loops(boolean hasBlocks, boolean hasBatch) {
        String term = term();
        term = dice.percent(15) ? term + dice.pick(" + ", " - ") + term() : term;
        String guard = !hasBlocks && dice.percent(15) ? dice.pick("if (k <= i) ", "if (k % 3 != 1) ") : "";
        String add = dice.percent(85) ? " += " : " -= ";
        String cell = dice.pick("out[(p * rows + i) * columns + j]", "out[(p * columns + j) * rows + i]");
        String batch = hasBatch ? loop("p", "batches") : "int p = 0;\n";
        List<String> outer = new ArrayList<>(List.of(loop("i", "rows"), loop("j", "columns")));
        if (!hasBlocks && dice.percent(35)) {
            outer.add(loop("k", "depth"));
            return batch + String.join("", dice.shuffled(outer)) + guard + cell + add + term + ";";
        }
        String type = isInteger ? "int" : "float";
        String step = guard + "sum" + add + term + ";";
        String plain = dice.percent(80) ? loop("k", "depth") + step
                : "%s other = 1;\n%s{\n%s\nother += %s;\n}\nsum = Math.max(sum, other) - other / 4;"
                        .formatted(type, loop("k", "depth"), step, term());
        String summing = !hasBlocks ? plain : """
                %s{
                float part = 0;
                for (int k = block * %d; k < block * %<d + %<d; k++) part += %s;
                sum%spart * data.scales[(p * columns + j) * blocks + block];
                }""".formatted(loop("block", "blocks"), BLOCK, term, add);
        String result = dice.pick("sum", "sum", "Math.max(sum, 0) + j", "sum * 2 + data.order[i]");
        return batch + String.join("", dice.shuffled(outer)) + "{\n%s sum = %s;\n%s\n%s = %s;\n}"
                .formatted(type, dice.pick("0", "0", "i"), summing, cell, result);
    }

    private static String loop(String counter, String count) {
        return "for (int %s = 0; %<s < %s; %1$s++) ".formatted(counter, count);
    }

    private String term() {
        boolean isLeftLarge = dice.percent(50);
        String row = dice.percent(10) ? "data.order[i]" : "i";
        if (!row.equals("i") && dice.percent(30)) {
            fills.add("order[rows / 2] = 1 << 20;");
        }
        return operand("rows", row, isLeftLarge) + " * " + operand("columns", "j", !isLeftLarge);
    }

    /** Declares and fills an operand, and gives the expression for one of its numbers. */
    private String operand(String points, String point, boolean isLarge) {
        Format format = dice.pick(isInteger ? List.of(Format.BYTE, Format.BYTE, Format.UNSIGNED, Format.NIBBLE)
                : dice.percent(50) ? List.of(Format.HALF, Format.BRAIN, Format.FLOAT) : List.of(Format.values()));
        boolean isFull = isLarge || isInteger || format == Format.NIBBLE;
        String value = format.store.formatted(
                "draw(%d, %d)".formatted(isFull ? format.least : Math.max(format.least, -3), isFull ? format.most : 3));
        boolean isTransposed = dice.percent(35);
        String line = isTransposed ? "(p * depth + k)" : "(p * " + points + " + " + point + ")";
        String lines = "batches * " + (isTransposed ? "depth" : points);
        String width = isTransposed ? points : "depth";
        String place = isTransposed ? point : "k";
        String name = dice.name("factor");
        String each = "for (int at = 0; at < " + lines + " * " + width + "; at++) ";
        String index = line + " * " + width + " + " + place;
        int holder = dice.between(0, 9);
        if (holder == 0) {
            fields.add("%s[][] %s = new %1$s[%s][%s];".formatted(format.type, name, lines, width));
            fills.add(each + "%s[at / %s][at %% %<s] = %s;".formatted(name, width, value));
            return format.read.formatted("data.%s[%s][%s]".formatted(name, line, place));
        }
        if (holder <= 2 && format.type.equals("short")) {
            fields.add("java.nio.ByteBuffer %s = java.nio.ByteBuffer.allocateDirect(2 * %s * %s).order(java.nio.%s);"
                    .formatted(name, lines, width, dice.pick("ByteOrder.LITTLE_ENDIAN", "ByteOrder.BIG_ENDIAN")));
            fills.add(each + "%s.putShort(2 * at, %s);".formatted(name, value));
            return format.read.formatted("data.%s.getShort(2 * (%s))".formatted(name, index));
        }
        fields.add("%s[] %s = new %1$s[%s * %s];".formatted(format.type, name, lines, width));
        fills.add(each + "%s[at] = %s;".formatted(name, value));
        return format.read.formatted("data.%s[%s]".formatted(name, index));
    }
}
