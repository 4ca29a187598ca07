package dev.cortado.fuzzer;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Turns a sketch of a nest into Java, and chooses its number type and how each array is laid out. In a sketch:
 *
 * <ul>
 *   <li>{@code T} is the number type, and {@code LEAST} its least value.
 *   <li>{@code for (i)} counts to {@code ni}. The counters {@code p} and {@code q} also go to {@code ni} and
 *       {@code nj}.
 *   <li>{@code C[i,j]} is an element. An array's first use gives its extents, so {@code nj} stands for a subscript
 *       of 0 along that one. {@code TO_ij} is a flat array that the sketch indexes itself.
 *   <li>{@code A}, {@code B}, {@code W} and {@code X} are only read, and may be narrower. {@code I} holds ints.
 *   <li>{@code `a|b`} is one of those texts. {@code ~a~b~} is the first, or the second if sums may be regrouped, where
 *       every value must remain a small whole number.
 *   <li>{@code OR} is the operator {@code |}.
 *   <li>A loop without braces has the rest of its line as its body.
 * </ul>
 *
 * <p>Now and then an exact program gets an odd loop or subscript, which may make a rewrite illegal.
 */
final class NestWriter {
    private static final Pattern CHOICE = Pattern.compile("`(.*?)`");
    private static final Pattern ELEMENT = Pattern.compile("\\b([A-SU-Z])\\[((?:[^\\[\\]]|\\[[^]]*])*)]");
    private static final Pattern COUNTER = Pattern.compile("\\bn?([ei-mpq])(?:\\b|_)");
    private static final Pattern LOOP = Pattern.compile("for \\(int ([ei-mpq]) ");

    /** {@code order} has the positions of the subscripts, from the slowest to the fastest in memory. */
    private record Layout(String name, List<Integer> order, String extents, boolean hasRows) {}

    private final Dice dice;
    private final boolean isRegrouped;
    private final String type;
    private final Map<String, Layout> layouts = new HashMap<>();
    private final Map<String, String> extents = new HashMap<>(Map.of("p", "i", "q", "j"));
    private final int oddPercent;

    NestWriter(Dice dice, boolean isRegrouped) {
        this.dice = dice;
        this.isRegrouped = isRegrouped;
        type = isRegrouped
                ? dice.pick("float", "float", "double")
                : dice.pick("int", "int", "long", "float", "float", "double");
        oddPercent = !isRegrouped && dice.percent(30) ? 12 : 0;
    }

    /** In a group, each sketch starts with its name and ends at an empty line. */
    static Map<String, String> byName(String... groups) {
        return Stream.of(groups)
                .flatMap(group -> Stream.of(group.split("\n\n")))
                .map(sketch -> sketch.split(":\n", 2))
                .collect(Collectors.toUnmodifiableMap(parts -> parts[0], parts -> parts[1]));
    }

    /** Gives {@code counter} the extent of {@code other}. */
    void shareExtent(String counter, String other) {
        extents.put(counter, extent(other));
    }

    String extent(String counter) {
        return extents.getOrDefault(counter, counter);
    }

    /** Settles each choice of a sketch on its first text, but for this share of them. */
    String keepingToFirst(String sketch, int freePercent) {
        return replace(sketch, CHOICE, it -> dice.percent(freePercent) ? it.group() : it.group(1).split("\\|", -1)[0]);
    }

    Nest write(long seed, String shape, String sketch) {
        String text = replace(sketch, CHOICE, it -> dice.pick(it.group(1).split("\\|", -1)));
        text = replace(text, Pattern.compile("~(.*?)~(.*?)~"), it -> it.group(isRegrouped ? 2 : 1));
        text = replace(text, Pattern.compile("for \\((\\w)\\)"), it -> loop(it.group(1)));
        text = replace(text, ELEMENT, it -> element(it.group(1), it.group(2)));
        text = text.replace(" OR", " |").replaceAll("\\bT(?=[A-Z]_)", type.substring(0, 1));
        text = text.replaceAll("\\bT\\b", type).replace("LEAST", switch (type) {
            case "int" -> "Integer.MIN_VALUE";
            case "long" -> "Long.MIN_VALUE";
            default -> "Float.NEGATIVE_INFINITY";
        });
        String annotation = isRegrouped
                ? "@dev.cortado.GpuKernel(%s = true)\n".formatted(dice.pick("fastMath", "fastMath", "reassociate"))
                : "";
        String method = "static Object run(PARAMETERS) {\n#" + (text.contains("return ") ? "}" : "return null;\n}");
        Node body = block(text.lines().map(String::strip).filter(line -> !line.isEmpty()).iterator());
        return new Nest(new Program(seed, Node.statement(annotation + method, body)), shape, deepest(text),
                isRegrouped);
    }

    private static String replace(String text, Pattern pattern, Function<MatchResult, String> replacement) {
        return pattern.matcher(text).replaceAll(it -> Matcher.quoteReplacement(replacement.apply(it)));
    }

    private String loop(String counter) {
        String header = !dice.percent(oddPercent) ? "@ = 0; @ < N; @++" : dice.pick(
                "@ = 1; @ < N; @++", "@ = 0; @ < N - 1; @++", "@ = N - 1; @ >= 0; @--", "@ = 0; @ < N; @ += 2");
        return "for (int " + header.replace("@", counter).replace("N", "n" + extent(counter)) + ")";
    }

    private String element(String array, String subscriptList) {
        List<String> subscripts = subscriptList.isEmpty() ? List.of() : List.of(subscriptList.split(","));
        Layout layout = layouts.computeIfAbsent(array, key -> layout(array, subscripts));
        StringBuilder element = new StringBuilder(layout.name);
        String index = "";
        for (int at = 0; at < subscripts.size(); at++) {
            String subscript = subscripts.get(layout.order.get(at));
            String extent = "n" + layout.extents.charAt(at);
            subscript = subscript.matches("n\\w") ? "0" : subscript;
            if (dice.percent(oddPercent / 2)) {
                subscript = dice.pick("0", extent + " - 1 - (@)", "(@) / 2", "@ + 1").replace("@", subscript);
            }
            if (at == 0 && layout.hasRows) {
                element.append('[').append(subscript).append(']');
            } else {
                index = index.isEmpty() ? subscript : grouped(index) + " * " + extent + " + " + subscript;
            }
        }
        element.append('[').append(index.isEmpty() ? "0" : index).append(']');
        return switch (layout.name.charAt(0)) {
            case 'h' -> "dev.cortado.SmallFloats.fromFP16(" + element + ")";
            case 'g' -> "dev.cortado.SmallFloats.fromBF16(" + element + ")";
            case 'u' -> "(" + element + " & 255)";
            default -> element.toString();
        };
    }

    private static String grouped(String expression) {
        return expression.contains(" ") ? "(" + expression + ")" : expression;
    }

    private Layout layout(String array, List<String> subscripts) {
        List<Integer> order = IntStream.range(0, subscripts.size()).boxed().toList();
        order = dice.percent(20) ? dice.shuffled(order) : order;
        String own = order.stream()
                .map(at -> extent(COUNTER.matcher(subscripts.get(at)).results().findFirst().orElseThrow().group(1)))
                .collect(Collectors.joining());
        String letter = array.equals("I") ? "i" : type.substring(0, 1);
        if ("ABWX".contains(array) && dice.percent(20)) {
            letter = type.equals("int") || type.equals("long")
                    ? dice.pick("b", "u", "s", "i")
                    : dice.pick("b", "s", "h", "g", "f");
        }
        boolean hasRows = own.length() > 1 && dice.percent(15);
        String name = letter + array + "_" + (hasRows ? own.charAt(0) + "_" + own.substring(1) : own);
        return new Layout(name, order, own, hasRows);
    }

    /** The statements up to a closing brace, as a tree that can be shrunk. */
    private static Node block(Iterator<String> lines) {
        List<Node> statements = new ArrayList<>();
        while (lines.hasNext()) {
            String line = lines.next();
            if (line.equals("}")) {
                break;
            }
            statements.add(line.endsWith("{") ? Node.statement(line + "\n#}", block(lines)) : Node.statement(line));
        }
        return Node.block(statements);
    }

    private String deepest(String text) {
        Deque<String> open = new ArrayDeque<>(List.of(""));
        String deepest = "";
        for (String line : text.lines().map(String::strip).toList()) {
            String nest = Stream.concat(Stream.of(open.peek()), LOOP.matcher(line).results()
                    .map(it -> extent(it.group(1)))).collect(Collectors.joining());
            deepest = nest.length() > deepest.length() ? nest : deepest;
            if (line.endsWith("{")) {
                open.push(nest);
            } else if (line.equals("}")) {
                open.pop();
            }
        }
        return deepest;
    }
}
