package dev.cortado.fuzzer;

import java.util.List;
import java.util.stream.Stream;

/**
 * Products of matrices with vectors, in many layouts, among the small loops that a network has around them. The loops
 * use a few vectors at random, often the same and at offsets, so that many are nearly fit to be joined.
 *
 * <p>Every number is a small integer, so a sum is the same in any order.
 */
final class LayerGenerator {
    private static final String MEMBERS = """
            static dev.cortado.GpuSupplier<Object> prepare(PARAMETERS) {
            var random = new java.util.Random(@seed);
            int size = Integer.parseInt("@size");
            float[][] all = new float[4][size];
            float[] wide = new float[3 * size];
            float[] table = new float[size * size];
            short[] halves = new short[size * size];
            byte[] bytes = new byte[size * size * 2 + @spare];
            for (int i = 0; i < 4 * size; i++) all[i / size][i % size] = random.nextInt(7) - 3;
            for (int i = 0; i < table.length; i++) table[i] = random.nextInt(5) - 2;
            for (int i = 0; i < table.length; i++) halves[i] = dev.cortado.SmallFloats.toFP16(random.nextInt(9) - 4);
            random.nextBytes(bytes);
            float[] v0 = all[0], v1 = all[1], v2 = all[2], v3 = all[@alias];
            return () -> run(v0, v1, v2, v3, wide, table, halves, bytes, size);
            }
            @mode
            static Object run(float[] v0, float[] v1, float[] v2, float[] v3, float[] wide, float[] table,
            short[] halves, byte[] bytes, int size) {
            float[] own = new float[size];
            #return own;
            }""";

    private final Dice dice;
    /** What the last loop wrote, which the next is likely to use. */
    private String last = "v0";

    private LayerGenerator(long seed) {
        dice = new Dice(seed);
    }

    static Program program(long seed) {
        var generator = new LayerGenerator(seed);
        Dice dice = generator.dice;
        String members = MEMBERS.replace("@seed", String.valueOf(seed))
                .replace("@size", dice.pick("32", "64", "64", "96"))
                .replace("@spare", dice.pick("0", "3"))
                .replace("@alias", dice.percent(15) ? "1" : "3")
                .replace("@mode", dice.percent(60) ? "@dev.cortado.GpuKernel(reassociate = true)" : "");
        List<Node> steps = Stream.generate(generator::step).limit(dice.between(3, 6)).toList();
        return new Program(seed, Node.statement(members, Node.block(steps)));
    }

    private Node step() {
        String from = dice.percent(60) ? last : vector();
        String to = dice.percent(45) ? vector() : dice.pick("v1", "v2", "own");
        boolean isProduct = dice.percent(50);
        while (isProduct && to.equals(from)) {
            to = vector();
        }
        String text = isProduct ? product() : dice.pick(map(), map(), normalisation(), overRows());
        last = to;
        return Node.statement(subscripts(subscripts(subscripts(text, "TO", to), "FROM", from), "ANY", vector()));
    }

    /** A part of {@code wide} is named by where it starts. */
    private String vector() {
        return dice.pick("v0", "v1", "v2", "v3", "own", "0", "size", "size + 8", "2 * size");
    }

    private static String subscripts(String text, String name, String vector) {
        return text.replace(name + "[", vector.matches("v.|own") ? vector + "[" : "wide[" + vector + " + ");
    }

    private String product() {
        String start = dice.pick("0", "0", "16", "2", "7");
        String sum = dice.percent(60) ? "for (int k = 0; k < size; k++) sum += " + weight(start) + " * FROM[k];" : """
                for (int b = 0; b < size / 32; b++) {
                int at = START + (i * (size / 32) + b) * BYTES;
                float part = 0;
                for (int k = 0; k < TERMS;
                sum += part * (bytes[at] & 3);
                }""".replace("START", start).replace("BYTES", dice.pick("34", "36", "48")).replace("TERMS", dice.pick(
                        "32; k++) part += bytes[at + 2 + k] * FROM[b * 32 + k]",
                        "32; k++) part += (bytes[at + 33 - k] & 255) * FROM[b * 32 + k]",
                        "32; k++) part += (bytes[at + 1 + k / 2] >> k % 2 * 4 & 15) * FROM[b * 32 + k]",
                        "16; k++) part += (bytes[at + 2 + k] >> 4) * FROM[b * 32 + k]"
                                + " + ((bytes[at + 2 + k] & 15) - 8) * FROM[b * 32 + 16 + k]"));
        return "for (int i = 0; i < " + dice.pick("size", "size", "size", "size - 5") + "; i++) {\nfloat sum = 0;\n"
                + sum + "\nTO[i] = " + dice.pick("", "", "TO[i] % 3 + ") + "(int) sum % 7;\n}";
    }

    private String weight(String start) {
        return dice.pick("table[AT]", "table[k * size + i]", "dev.cortado.SmallFloats.fromFP16(halves[AT])",
                "(halves[AT] >> 9)", "(Float.floatToRawIntBits(Float.intBitsToFloat(halves[AT] << 16)) >> 26)",
                "bytes[START + AT]", "(byte) (bytes[AT] + 3)", "((bytes[AT] & 255) - 128)", "(bytes[AT] >>> 28)",
                "(bytes[AT] >>> 3 & 63)", "bytes[AT] * table[(AT) / 64]", "(bytes[(AT) >> 1] >> (k & 1) * 4 & 15)",
                "bytes[START + (AT) / 32 * 34 + (AT) % 32]", "bytes[(START + AT) / 16 * 18 + ((START + AT) & 15)]")
                .replace("START", start).replace("AT", "i * size + k");
    }

    private String map() {
        return dice.pick("for (int i = 0; i < size; i++) TO[i] = (TO[i] + FROM[i]) % 5;",
                "for (int i = 0; i < size; i++) TO[i] = FROM[i] * ANY[i] % 5;",
                "for (int i = 0; i < size; i++) if (FROM[i] > 0) TO[i] = -FROM[i];",
                "for (int i = 0; i < size - 5; i++) TO[i] = Math.max(0, FROM[i]);",
                "for (int i = 1; i < size; i++) TO[i] = 1 - TO[i];",
                "for (int i = 0; i < size; i++) table[i] = FROM[size - 1 - i];",
                "for (int i = 0; i < size; i++) table[size - 1 - i] = FROM[i];",
                "for (int i = 0; i < size; i++) table[i] = FROM[i / 2];",
                "for (int i = 0; i < size; i += 2) TO[i] = TO[i + 1];");
    }

    private String normalisation() {
        String total = dice.pick("total += FROM[i] * FROM[i]", "total = Math.max(total, FROM[i])");
        return "for (int t = 0; t < 1; t++) {\nfloat total = 0;\nfor (int i = 0; i < size; i++) " + total + ";\n"
                + "for (int i = 0; i < " + dice.pick("size", "size", "size - 1") + "; i++) TO[t * size + i] = "
                + "(FROM[i] + total) % 5;\n}";
    }

    private String overRows() {
        return dice.pick("for (int i = 0; i < size; i++) for (int k = 0; k < size; k++) "
                        + "table[i * size + k] = (table[i * size + k] + FROM[" + dice.pick("i", "i", "k") + "]) % 3;",
                "for (int i = 0; i < size; i++) for (int k = i * size; k < i * size + size; k++) "
                        + "table[k] = (table[k] - FROM[i]) % 3;",
                "for (int i = 0; i < size; i++) {\nfloat most = 0;\nfor (int k = 0; k < size; k++) "
                        + "most = Math.max(most, table[i * size + k] - FROM[i]);\nTO[i] = most % 5;\n}");
    }
}
