package dev.cortado.fuzzer;

import dev.cortado.SmallFloats;
import java.lang.reflect.Array;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Values for a {@link Nest}'s parameters, whose names say what they are.
 *
 * <ul>
 *   <li>{@code ni} is the extent {@code i}, and {@code steps} is from 0 to 4.
 *   <li>{@code fA_ij} has {@code ni * nj} floats, and {@code fA_i_j} has them in rows. A digit is that extent. Bytes
 *       that are read as unsigned are {@code u}, halves {@code h} and bfloat16s {@code g}.
 *   <li>{@code j_e} has {@code ne} subscripts below {@code nj}.
 *   <li>{@code start_i} has offsets into {@code ne} entries, and {@code end_i} ends those segments early.
 * </ul>
 */
record NestArguments(Nest nest, Twist twist, Map<Character, Integer> extents) {
    private static final Pattern NAME = Pattern.compile("\\b(n[ei-m]|steps|([a-z][A-Z]|j|start|end)_\\w*)\\b");
    private static final Map<Character, String> TYPES = Map.of('b', "byte", 'u', "byte", 's', "short", 'h', "short",
            'g', "short", 'i', "int", 'l', "long", 'f', "float", 'd', "double");
    private static final List<Double> EDGES =
            List.of(Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, -0.0, 1e-40, 3e38);
    /** How often every extent is more than a tile's, which takes long to simulate. */
    private static final int BULKY_PERCENT = Integer.getInteger("cortado.fuzz.bulky", 3);

    /** The first four differ in their extents. */
    enum Twist { RAGGED, ALIGNED, LONG, TINY, ALIASED, DAMAGED }

    static List<Variable> namedIn(String source) {
        return NAME.matcher(source).results().map(it -> it.group()).distinct().sorted()
                .map(name -> new Variable(!name.contains("_") ? "int" : isTable(name) ? "int[]"
                        : TYPES.get(name.charAt(0)) + "[]".repeat(name.split("_", -1).length - 1), name))
                .toList();
    }

    private static boolean isTable(String name) {
        return !Character.isUpperCase(name.charAt(1));
    }

    static NestArguments of(Nest nest, Twist twist) {
        Dice dice = new Dice(nest.program().seed() * 31 + twist.ordinal());
        boolean isAligned = twist == Twist.ALIGNED || (twist != Twist.RAGGED && dice.percent(50));
        boolean isBulky = twist.compareTo(Twist.ALIGNED) <= 0 && dice.percent(BULKY_PERCENT);
        List<Integer> choices = twist == Twist.TINY ? List.of(0, 1, 1, 2, 3)
                : isBulky ? (isAligned ? List.of(36, 68, 128, 136) : List.of(35, 67, 131))
                : twist == Twist.LONG ? List.of(1, 2, 3, 4, 8, 33)
                : isAligned ? List.of(4, 8, 16, 32, 36, 64, 132, 256) : List.of(1, 2, 3, 7, 17, 33, 67, 131, 259);
        Map<Character, Integer> extents = new TreeMap<>();
        "eijklm".chars().forEach(letter -> extents.put((char) letter, dice.pick(choices)));
        List<Character> nested = nest.extents().chars().mapToObj(letter -> (char) letter).toList();
        char longest = twist != Twist.LONG ? ' ' : dice.percent(40) ? nested.get(nested.size() - 1) : dice.pick(nested);
        if (twist == Twist.LONG) {
            extents.put(longest, dice.pick(List.of(600, 2100, 17_000, 17_000)) + (isAligned ? 0 : 1));
        }
        NestArguments arguments = new NestArguments(nest, twist, extents);
        while (arguments.largest() > (isBulky ? 650_000 : twist == Twist.LONG ? 40_000 : 20_000)) {
            char letter = dice.pick(List.copyOf(extents.keySet()));
            int half = extents.get(letter) / 2;
            if (dice.percent(letter == longest ? 5 : Math.min(100, 5 + 3 * half))) {
                extents.put(letter, isAligned && half >= 4 ? half & -4 : Math.max(half, 1));
            }
        }
        if (nested.contains('e') && twist != Twist.TINY) {
            extents.put('e', Math.max(extents.get('e'), dice.pick(List.of(40, 700, 5000)) / (nested.size() - 1)));
        }
        return arguments;
    }

    /** The iterations of the deepest nest, or the elements of an array if that is more. */
    private long largest() {
        return Math.max(product(nest.extents()), nest.program().parameters().stream()
                .filter(it -> it.name().contains("_")).mapToLong(it -> product(it.name().split("_", 2)[1]))
                .max().orElse(0));
    }

    private long product(String letters) {
        return letters.replace("_", "").chars()
                .mapToLong(it -> Character.isDigit(it) ? it - '0' : extents.get((char) it))
                .reduce(1, (x, y) -> x * y);
    }

    NestArguments with(char letter, int extent) {
        Map<Character, Integer> changed = new TreeMap<>(extents);
        changed.put(letter, extent);
        return new NestArguments(nest, twist, changed);
    }

    /** New values, which are the same each time, and the same for a shrunk program. */
    BiFunction<String, Class<?>, Object> values() {
        Map<Class<?>, Object> shared = new HashMap<>();
        List<String> arrays = nest.program().parameters().stream().map(Variable::name)
                .filter(name -> name.contains("_")).toList();
        String damaged = twist == Twist.DAMAGED && !arrays.isEmpty() ? dice("damage").pick(arrays) : "";
        return (name, type) -> {
            Dice dice = dice(name);
            if (!type.isArray()) {
                return name.equals("steps") ? dice.between(0, 4) : extents.get(name.charAt(1));
            }
            Object array = isTable(name) ? table(name, dice) : array(name, type, dice);
            // An output that is also an input could grow beyond what any order sums exactly.
            boolean mayShare = name.matches(nest.isRegrouped() ? ".[ABWX].*" : ".[A-Z].*");
            if (twist == Twist.ALIASED && mayShare && dice.percent(70)) {
                return shared.computeIfAbsent(type, key -> type.getComponentType().isArray() ? array
                        : elements(name, type, (int) largest(), dice));
            }
            boolean isDamaged = name.equals(damaged) || (twist == Twist.DAMAGED && dice.percent(15));
            return isDamaged ? damaged(name, array, dice) : array;
        };
    }

    Dice dice(String name) {
        return new Dice((nest.program().seed() * 31 + twist.ordinal()) * 1_000_003 + name.hashCode());
    }

    private Object array(String name, Class<?> type, Dice dice) {
        String[] parts = name.split("_", -1);
        if (parts.length == 2) {
            return elements(name, type, (int) product(parts[1]), dice);
        }
        Object[] rows = (Object[]) Array.newInstance(type.getComponentType(), (int) product(parts[1]));
        for (int row = 0; row < rows.length; row++) {
            rows[row] = twist == Twist.ALIASED && row > 0 && dice.percent(5)
                    ? rows[dice.between(0, row - 1)]
                    : elements(name, type.getComponentType(), (int) product(parts[2]), dice);
        }
        return rows;
    }

    /** Small whole numbers make ties, and sums that are exact in any order. Others show a change of order. */
    private Object elements(String name, Class<?> type, int length, Dice dice) {
        Dice flavour = dice("flavour");
        boolean isWhole = nest.isRegrouped() || flavour.percent(30);
        int edges = flavour.percent(65) ? 0 : dice.pick(List.of(0, 1, 3, length / 8));
        double[] numbers = new double[length];
        for (int at = 0; at < length; at++) {
            numbers[at] = isWhole ? dice.between(-3, 3) : dice.between(-99_999, 99_999) / 997.0;
        }
        for (int edge = 0; edge < edges && length > 0 && "fdhg".indexOf(name.charAt(0)) >= 0; edge++) {
            numbers[dice.between(0, length - 1)] = dice.pick(nest.isRegrouped() ? EDGES.subList(0, 3) : EDGES);
        }
        Object array = Array.newInstance(type.getComponentType(), length);
        for (int at = 0; at < length; at++) {
            double number = numbers[at];
            long whole = edges > 0 && !isWhole ? dice.bits() : (long) number;
            switch (name.charAt(0)) {
                case 'b', 'u' -> Array.setByte(array, at, (byte) whole);
                case 's' -> Array.setShort(array, at, (short) whole);
                case 'h' -> Array.setShort(array, at, SmallFloats.toFP16((float) number));
                case 'g' -> Array.setShort(array, at, SmallFloats.toBF16((float) number));
                case 'i' -> Array.setInt(array, at, (int) whole);
                case 'l' -> Array.setLong(array, at, whole);
                case 'f' -> Array.setFloat(array, at, (float) number);
                default -> Array.setDouble(array, at, number);
            }
        }
        return array;
    }

    private int[] table(String name, Dice dice) {
        int length = (int) product(name.split("_")[1]);
        if (name.startsWith("j")) {
            return IntStream.range(0, length).map(at -> dice.between(0, Math.max(extents.get('j') - 1, 0))).toArray();
        }
        int[] starts = starts(length, dice("start"));
        return name.startsWith("start") ? starts
                : IntStream.range(0, length).map(at -> starts[at + 1] - dice.between(0, 2)).toArray();
    }

    /** Even segments, or a hub among short and empty ones. They may leave entries out at both ends, or fall. */
    private int[] starts(int segments, Dice dice) {
        int entries = extents.get('e');
        int hub = dice.percent(60) ? entries * 9 / 10 : 0;
        int hubAt = dice.between(0, segments);
        int[] starts = IntStream.rangeClosed(0, segments).map(at -> dice.between(0, entries - hub)).sorted().toArray();
        IntStream.rangeClosed(hubAt + 1, segments).forEach(at -> starts[at] += hub);
        if (dice.percent(70)) {
            starts[segments] = entries;
            starts[0] = 0;
        }
        if (twist == Twist.ALIASED || dice.percent(10)) {
            starts[dice.between(0, segments)] = dice.between(0, entries);
        }
        return starts;
    }

    /** Too short, or with a row that is short or missing, or with a subscript out of range. */
    private static Object damaged(String name, Object array, Dice dice) {
        int length = Array.getLength(array);
        if (length > 0 && array instanceof Object[] rows && dice.percent(70)) {
            int row = dice.between(0, length - 1);
            rows[row] = dice.percent(30) ? null : damaged(name, rows[row], dice);
            return rows;
        }
        if (length > 0 && isTable(name) && dice.percent(70)) {
            Array.setInt(array, dice.between(0, length - 1), dice.pick(List.of(-1, 50_000, Integer.MIN_VALUE)));
            return array;
        }
        int kept = Math.max(dice.pick(List.of(length - 1, length - 1, length / 2, 0)), 0);
        Object shorter = Array.newInstance(array.getClass().getComponentType(), kept);
        System.arraycopy(array, 0, shorter, 0, kept);
        return shorter;
    }

    @Override
    public String toString() {
        return twist + " " + extents;
    }
}
