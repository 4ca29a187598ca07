package dev.cortado.fuzzer;

import java.util.ArrayList;
import java.util.List;

/**
 * Sketches an imperfect nest whose statements pass values to each other through a few arrays and variables, so that
 * some ways to distribute it, or to expand its arrays, are legal and others are nearly so.
 */
final class LoopTrees {
    private static final List<String> INPUTS = List.of("A[i,j]", "B[j,k]", "W[i,k]", "X[j]");
    private static final List<String> OUTPUTS = List.of("C[i,j]", "D[i,k]", "E[j,k]", "Y[i]", "Z[j]", "S[k]");

    private final Dice dice;

    LoopTrees(Dice dice) {
        this.dice = dice;
    }

    String sketch() {
        return "T total = 0;\nfor (i) {\n" + body("i", List.of(), dice.between(2, 4)) + "}\nreturn total;\n";
    }

    /** {@code counters} are those of the loops around it. */
    private String body(String counters, List<String> outerVariables, int statements) {
        List<String> variables = new ArrayList<>(outerVariables);
        StringBuilder text = new StringBuilder();
        for (int left = statements; left > 0; left--) {
            if (counters.length() == 3 || dice.percent(counters.length() == 1 ? 25 : 65)) {
                text.append(statement(counters, variables));
                continue;
            }
            String counter = counters.contains("j") ? "k" : counters.contains("k") ? "j" : dice.pick("j", "j", "k");
            String total = dice.name("t");
            boolean reduces = dice.percent(45);
            String inner = body(counters + counter, variables, dice.between(reduces ? 0 : 1, reduces ? 1 : 2));
            if (reduces) {
                text.append("T %s = %s;\n".formatted(total, dice.percent(70) ? "0" : value(counters, variables)));
                inner += update(total, counters + counter, variables);
                variables.add(total);
            }
            String header = dice.percent(85) ? counter
                    : "int @ = `0; @ < Math.min(i, n@)|i; @ < n@|1; @ < n@`; @++".replace("@", counter);
            String test = dice.percent(8) ? "if (`i > 1|%s > 0`) ".formatted(value(counters, outerVariables)) : "";
            text.append("%sfor (%s) {\n%s}\n".formatted(test, header, inner));
            if (reduces && dice.percent(60)) {
                text.append("%s `=|+=` %s;\n".formatted(element(OUTPUTS, counters), total));
            }
        }
        return text.toString();
    }

    private String statement(String counters, List<String> variables) {
        String target = dice.percent(8) ? "total" : element(OUTPUTS, counters);
        String test = dice.percent(10) ? "if (%s > 0) ".formatted(value(counters, variables)) : "";
        return test + (!target.equals("total") && dice.percent(45)
                ? "%s = %s + 1;\n".formatted(target, value(counters, variables))
                : update(target, counters, variables));
    }

    private String update(String target, String counters, List<String> variables) {
        return dice.pick("%s += %s * %s;\n", "%s += %s * %s;\n", "%s -= %s;\n", "%s = Math.max(%1$s, %s);\n",
                        "%s += `%2$s|%2$s * %3$s|%2$s / (%3$s + 77)`;\n")
                .formatted(target, value(counters, variables), value(counters, variables));
    }

    private String value(String counters, List<String> variables) {
        return !variables.isEmpty() && dice.percent(35)
                ? dice.pick(variables)
                : element(dice.percent(70) ? INPUTS : OUTPUTS, counters);
    }

    /** Mostly one that changes in the innermost loop. */
    private String element(List<String> elements, String counters) {
        List<String> inScope = elements.stream().filter(it -> it.matches(".\\[[," + counters + "]*]")).toList();
        List<String> changing = inScope.stream().filter(it -> it.contains(counters.substring(counters.length() - 1)))
                .toList();
        return inScope.isEmpty() ? "Y[i]" : dice.pick(changing.isEmpty() || dice.percent(20) ? inScope : changing);
    }
}
