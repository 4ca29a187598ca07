package dev.cortado.fuzzer;

import java.util.List;
import java.util.stream.Stream;

/** Pipelines that pass through all four kinds of stream, over whole arrays or within each iteration of a loop. */
final class StreamGenerator {
    private static final String INTS = "java.util.stream.IntStream";
    private static final String ATOMICS = "java.util.concurrent.atomic.";
    private static final String MEMBERS = """
            static Object run(PARAMETERS) {
            long[] out = new long[n];
            #return out;
            }
            record Item(int key, long rest) {}
            static long fold(int[] all) {
            return java.util.Arrays.hashCode(all);
            }""";

    private final Dice dice;

    private StreamGenerator(long seed) {
        dice = new Dice(seed);
    }

    static Program program(long seed) {
        return new Program(seed, Node.statement(MEMBERS, new StreamGenerator(seed).body()));
    }

    private Node body() {
        if (dice.percent(35)) {
            return Node.statement("for (int i = 0; i < n; i++) {\n#}", use("i", shortSource("i")));
        }
        return Node.block(Stream.generate(() -> use(String.valueOf(dice.between(0, 2)), source()))
                .limit(dice.between(1, 2))
                .toList());
    }

    private String source() {
        return dice.pick("java.util.Arrays.stream(ia)", "java.util.Arrays.stream(ib, p, n)", INTS + ".range(p, n)",
                INTS + ".rangeClosed(-p, n)", INTS + ".iterate(p, k -> k + 3).limit(n)",
                INTS + ".iterate(0, k -> k < n, k -> k + 2)", "new java.util.Random(x).ints(n)",
                "java.util.stream.LongStream.range(0, n).mapToInt(k -> (int) la[(int) k])",
                "java.util.Arrays.stream(ga).flatMapToInt(java.util.Arrays::stream)",
                INTS + ".concat(java.util.Arrays.stream(ia), " + INTS + ".range(0, w))");
    }

    private String shortSource(String number) {
        return dice.pick(INTS + ".range(0, @ & 7)", "java.util.Arrays.stream(ic, 0, @ & 3)", INTS + ".of(@, p, -@)",
                INTS + ".of(@)", INTS + ".rangeClosed(@ % 5, 3)").replace("@", number);
    }

    private Node use(String slot, String source) {
        List<Node> stages = Stream.generate(() -> Node.statement(stage())).limit(dice.between(0, 4)).toList();
        String result = "out[" + slot + "] += ";
        if (dice.percent(12)) {
            return Node.statement(atomic(source, result).replace("@", dice.name("total")), Node.block(stages));
        }
        String pipeline = dice.percent(15) ? "fold(" + source + "\n#.toArray())" : source + "\n#" + terminal();
        return Node.statement(result + pipeline + ";", Node.block(stages));
    }

    private String atomic(String source, String result) {
        String[] kind = dice.pick(List.of(
                new String[] {"AtomicInteger(p)", "addAndGet(v)", "get()"},
                new String[] {"AtomicLong()", "accumulateAndGet(v, Math::max)", "get()"},
                new String[] {"AtomicIntegerArray(4)", "incrementAndGet(v & 3)", "get(p)"},
                new String[] {"LongAdder()", "add(v)", "sum()"},
                new String[] {"DoubleAdder()", "add(v / 3.0)", "longValue()"}));
        return "var @ = new " + ATOMICS + kind[0] + ";\n" + source + "\n#.forEach(v -> @." + kind[1] + ");\n"
                + result + "@." + kind[2] + ";";
    }

    private String stage() {
        return dice.pick(".map(v -> v * 31 + p)", ".map(v -> id[(v & 1023) % n])", ".filter(v -> " + test() + ")",
                ".filter(v -> " + test() + ")", ".asLongStream().map(v -> v * x).mapToInt(v -> (int) (v >> 9))",
                ".mapToDouble(v -> v / 3.0).filter(v -> v != 1).mapToInt(v -> (int) v)",
                ".mapToObj(v -> new Item(v, x)).filter(v -> !v.equals(new Item(2, x))).mapToInt(Item::hashCode)",
                ".boxed().map(v -> v ^ 5).mapToInt(Integer::intValue)", ".skip(" + count() + ")",
                ".limit(" + count() + ")", ".takeWhile(v -> v % 61 != 3)", ".dropWhile(v -> " + test() + ")",
                ".flatMap(v -> " + shortSource("v") + dice.pick("", ".limit(2)", ".filter(u -> u != v)") + ")",
                ".map(v -> " + shortSource("v") + ".sum())");
    }

    private String terminal() {
        return dice.pick(".sum()", ".count()", ".min().orElse(7)", ".max().orElse(7)", ".findFirst().orElse(7)",
                ".average().orElse(7) * 1000", ".reduce(p, (s, t) -> s ^ t)", ".reduce(Integer::sum).orElse(7)",
                ".reduce((s, t) -> 31 * s + t).orElse(7)", ".anyMatch(v -> " + test() + ") ? 1 : 2",
                ".allMatch(v -> v % 61 != 3) ? 1 : 2", ".asDoubleStream().sum()", ".summaryStatistics().getMax()",
                ".boxed().max(java.util.Comparator.comparingInt(v -> v % 9)).orElse(7)",
                ".mapToObj(v -> new Item(v, 1)).reduce((s, t) -> s.key() > t.key() ? s : t).map(Item::key).orElse(7)");
    }

    private String test() {
        return dice.pick("v > 0", "v % 3 != 0", "(v & 1) == 0", "v < p");
    }

    private String count() {
        return dice.pick("0", "1", "p", "w", "n / 2", "2 * n");
    }
}
