package dev.cortado.fuzzer;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The parameters that a program may name, and values for them. A value depends only on the seed and the name, so a
 * shrunk program gets what the whole one did.
 *
 * <p>{@code n} is {@code w * h}, and no ordinary array is shorter. {@code p} is from 0 to 3. Each of {@code keys} is
 * below {@code slots}, the length of the bins, and {@code perm} holds each index below {@code n} once.
 */
final class Arguments {
    static final List<Variable> SCALARS = variables("int n w h p q slots", "long x", "float y", "double z");
    static final List<Variable> ARRAYS = variables("int ia ib ic id", "long la lb", "float fa fb fc", "double da db",
            "byte ba bb", "short sa sb", "char ca", "boolean za zb");
    /** Arrays of {@code h} rows of {@code w}. */
    static final List<Variable> GRIDS = variables("int ga gb", "double ha hb");
    /** They hold small whole numbers, so that a regrouped float sum of such numbers is exact. */
    static final List<Variable> BINS = variables(
            "int bins marks", "long lbins", "float fbins", "double dbins", "byte bbins", "short sbins", "char cbins");
    private static final List<Variable> INDICES = variables("int keys perm");
    /** Of each {@link Matrix}. */
    private static final List<Variable> SIZES = variables("int rows cols depth");

    /** How a set of values tries to catch the compiler out. */
    enum Twist { NONE, TINY, ALIASED, DAMAGED }

    private final long seed;
    private final Twist twist;
    private final int width;
    private final int height;
    private final int slack;
    private final int slots;
    private final Map<String, Object> values = new HashMap<>();

    Arguments(long seed, Twist twist) {
        this.seed = seed * 31 + twist.ordinal();
        this.twist = twist;
        Dice dice = new Dice(this.seed);
        boolean large = twist != Twist.TINY && dice.percent(15);
        width = twist == Twist.TINY ? dice.between(0, 4) : dice.between(3, large ? 140 : 40);
        height = twist == Twist.TINY ? dice.between(0, 3) : dice.between(2, large ? 60 : 20);
        slack = dice.percent(60) ? 0 : dice.between(1, 5);
        slots = dice.pick(List.of(1, 16, 16, 100, 256, 256, 20_000));
    }

    /** Each parameter as it is declared. */
    static List<Variable> declarations() {
        Stream<Variable> arrays = Stream.of(ARRAYS, BINS, INDICES).flatMap(List::stream);
        return Stream.of(SCALARS.stream(), arrays.map(array -> new Variable(array.type() + "[]", array.name())),
                        GRIDS.stream().map(grid -> new Variable(grid.type() + "[][]", grid.name())),
                        SIZES.stream(), Matrix.declarations())
                .flatMap(stream -> stream)
                .toList();
    }

    private static List<Variable> variables(String... groups) {
        return Stream.of(groups)
                .map(group -> group.split(" "))
                .flatMap(words -> Stream.of(words).skip(1).map(name -> new Variable(words[0], name)))
                .toList();
    }

    Object get(String name, Class<?> type) {
        if (!values.containsKey(name)) {
            values.put(name, create(name, type, new Dice(seed * 1_000_003 + name.hashCode())));
        }
        return values.get(name);
    }

    private Object create(String name, Class<?> type, Dice dice) {
        int n = width * height;
        return switch (name) {
            case "n" -> n;
            case "w" -> width;
            case "h" -> height;
            case "p" -> dice.between(0, 3);
            case "slots" -> slots;
            case "rows", "cols", "depth" -> size(name);
            case "keys" -> damaged(IntStream.range(0, n + slack).map(i -> dice.between(0, slots - 1)).toArray(), dice);
            case "perm" -> damaged(permutation(n, dice), dice);
            default -> type.isArray() ? array(name, type, dice) : element(type, dice, dice.percent(50));
        };
    }

    /** Large enough for tiles, and seldom a multiple of one. Matrices can only be aliased if they are all square. */
    private int size(String name) {
        Dice dice = new Dice(twist == Twist.ALIASED ? seed : seed * 7 + name.hashCode());
        if (twist == Twist.TINY) {
            return dice.percent(25) ? dice.between(32, 40) : dice.between(0, 4);
        }
        return twist == Twist.NONE && dice.percent(12) ? dice.between(120, 140) : dice.between(31, 68);
    }

    private int[] permutation(int n, Dice dice) {
        int[] order = new int[n + slack];
        for (int i = 0; i < n; i++) {
            int other = dice.between(0, i);
            order[i] = order[other];
            order[other] = i;
        }
        return order;
    }

    private int[] damaged(int[] indices, Dice dice) {
        for (int left = twist == Twist.DAMAGED ? dice.between(0, 3) : 0; left > 0; left--) {
            indices[dice.between(0, indices.length - 1)] = dice.percent(50) ? -left : 1_000_000 + left;
        }
        return indices;
    }

    private Object array(String name, Class<?> type, Dice dice) {
        Class<?> component = type.getComponentType();
        boolean isBins = BINS.stream().anyMatch(bins -> bins.name().equals(name));
        Matrix matrix = Matrix.named(name);
        if (twist == Twist.ALIASED && !name.equals(sibling(name)) && dice.percent(matrix == null ? 60 : 30)) {
            return get(sibling(name), type);
        }
        if (twist == Twist.DAMAGED && dice.percent(3)) {
            return null;
        }
        int rows = matrix == null ? height : size(matrix.height);
        int columns = matrix == null ? width : size(matrix.width);
        int length = isBins ? slots : component.isArray() ? rows : rows * columns + (matrix == null ? slack : 0);
        Object array = Array.newInstance(component, shortened(length, 15, dice));
        boolean wild = dice.percent(50);
        for (int i = 0; i < Array.getLength(array); i++) {
            Object element = isBins ? bin(component, dice)
                    : component.isArray() ? row(array, i, columns, dice)
                    : matrix != null ? entry(component, dice)
                    : element(component, dice, wild);
            Array.set(array, i, element);
        }
        return array;
    }

    /** The array that one of this name may turn out to be. */
    private static String sibling(String name) {
        Matrix matrix = Matrix.named(name);
        return matrix != null ? name.replace(matrix.name(), Matrix.SOURCE.name())
                : name.length() == 2 ? name.charAt(0) + "a"
                : name;
    }

    private Object row(Object grid, int number, int columns, Dice dice) {
        if (twist == Twist.ALIASED && number > 0 && dice.percent(4)) {
            return Array.get(grid, number - 1);
        }
        if (twist == Twist.DAMAGED && dice.percent(1)) {
            return null;
        }
        Class<?> component = grid.getClass().getComponentType().getComponentType();
        Object row = Array.newInstance(component, shortened(columns, 2, dice));
        for (int i = 0; i < Array.getLength(row); i++) {
            Array.set(row, i, entry(component, dice));
        }
        return row;
    }

    private int shortened(int length, int chance, Dice dice) {
        return twist == Twist.DAMAGED && dice.percent(chance) ? Math.max(0, length - dice.between(1, 40)) : length;
    }

    private static Object bin(Class<?> type, Dice dice) {
        return type == float.class || type == double.class ? (Object) dice.between(-9, 9) : element(type, dice, false);
    }

    /** Finite, so that it does not swamp a sum, and inexact, so that the order of a sum shows. */
    private static Object entry(Class<?> type, Dice dice) {
        double real = dice.between(-99, 99) / 7.3;
        return type == float.class ? (Object) (float) real : type == double.class ? real : element(type, dice, false);
    }

    /** Tame values are small, so that comparisons go both ways and ties occur. Wild ones span the type. */
    private static Object element(Class<?> type, Dice dice, boolean wild) {
        long whole = !wild ? dice.between(-20, 20)
                : dice.percent(15) ? (1L << dice.pick(List.of(0, 7, 15, 31, 32, 63))) - dice.between(0, 1)
                : dice.bits() >> dice.between(0, 50);
        double real = wild && dice.percent(8)
                ? dice.pick(List.of(-0.0, 1e-42, Double.MIN_VALUE, 1e300, Double.NaN, -1 / 0.0, 1 / 0.0))
                : whole / (wild ? 7.3 : 4);
        return switch (type.getName()) {
            case "boolean" -> (Object) dice.percent(50);
            case "byte" -> (Object) (byte) whole;
            case "char" -> (Object) (char) whole;
            case "short" -> (Object) (short) whole;
            case "int" -> (Object) (int) whole;
            case "long" -> (Object) whole;
            case "float" -> (Object) (float) real;
            default -> (Object) real;
        };
    }

    /** The scalars, and each array's length and first elements. */
    @Override
    public String toString() {
        List<String> lines = new ArrayList<>();
        values.keySet().stream().sorted().forEach(name -> lines.add(name + " = " + describe(name)));
        return String.join("\n", lines);
    }

    private String describe(String name) {
        Object value = values.get(name);
        if (value == null || !value.getClass().isArray()) {
            return String.valueOf(value);
        }
        String sibling = sibling(name);
        String elements = Arrays.deepToString(new Object[] {value});
        return !name.equals(sibling) && values.get(sibling) == value
                ? sibling
                : Array.getLength(value) + " of " + elements.substring(1, Math.min(elements.length() - 1, 80));
    }
}
