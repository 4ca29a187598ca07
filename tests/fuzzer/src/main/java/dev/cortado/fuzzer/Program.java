package dev.cortado.fuzzer;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A generated class, whose static method {@code work} takes {@link Arguments} or {@link NestArguments} and gives the
 * lambda to submit. That calls {@code run}, unless the members have a {@code prepare} that makes the lambda.
 */
record Program(long seed, Node members) {
    private static final String TEMPLATE = """
            public class NAME {
            public static dev.cortado.GpuSupplier<Object> work(PARAMETERS) {
            return WORK(ARGUMENTS);
            }
            MEMBERS}
            """;
    private static final String TABLE = "static final int[] TABLE = {3, -1, 4, 1, -5, 9, 2, 6};\n";
    private static final String PAIR = """
            record Pair(int first, long second) {
            int fold() {
            return first < 0 ? (int) second : first ^ (int) (second >> 32);
            }
            }
            """;

    static String className(long seed) {
        return "P" + seed;
    }

    /** It declares only the parameters and members that it uses. */
    String source() {
        String body = members.source();
        List<Variable> used = parameters();
        String declared = used.stream().map(it -> it.type() + " " + it.name()).collect(Collectors.joining(", "));
        String support = (body.contains("TABLE") ? TABLE : "") + (body.contains("Pair") ? PAIR : "");
        return indented(TEMPLATE.replace("WORK", body.contains(" prepare(") ? "prepare" : "() -> run")
                .replace("MEMBERS", body + support)
                .replace("NAME", className(seed))
                .replace("PARAMETERS", declared)
                .replace("ARGUMENTS", used.stream().map(Variable::name).collect(Collectors.joining(", "))));
    }

    /** A nest names only {@link NestArguments}, so that its counters may have any other name. */
    List<Variable> parameters() {
        String body = members.source();
        List<Variable> ofNest = NestArguments.namedIn(body);
        return !ofNest.isEmpty() ? ofNest : Arguments.declarations().stream()
                .filter(parameter -> Pattern.compile("\\b" + parameter.name() + "\\b").matcher(body).find())
                .toList();
    }

    private static String indented(String source) {
        StringBuilder text = new StringBuilder();
        int depth = 0;
        for (String line : source.lines().toList()) {
            depth -= line.startsWith("}") ? 1 : 0;
            text.append("    ".repeat(depth)).append(line).append('\n');
            depth += line.endsWith("{") ? 1 : 0;
        }
        return text.toString();
    }
}
