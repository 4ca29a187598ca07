package dev.cortado.fuzzer;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Sketches a nest of two to five loops in any order. Some are kept in the output's subscripts, and a term is reduced
 * over the others. With none kept it is one total, and with all kept a map or a permuted copy.
 */
final class Einsums {
    private final Dice dice;
    private final NestWriter writer;
    private final List<String> kept;
    private final List<String> summed;
    private final Map<String, String> headers = new HashMap<>();
    private final List<String> tests = new ArrayList<>();

    Einsums(Dice dice, NestWriter writer) {
        this.dice = dice;
        this.writer = writer;
        List<String> all = List.of("i", "j", "k", "l", "m").subList(0, dice.pick(List.of(2, 2, 3, 3, 3, 3, 4, 4, 5)));
        int keeps = dice.pick(List.of(0, all.size() - 1, dice.between(1, all.size()), dice.between(1, all.size())));
        kept = all.subList(0, keeps);
        summed = all.subList(keeps, all.size());
    }

    String sketch() {
        boolean inMemory = summed.isEmpty() || dice.percent(kept.isEmpty() ? 30 : 50);
        List<String> order = inMemory ? dice.shuffled(both(kept, summed)) : both(dice.shuffled(kept), summed);
        for (int triangles = dice.pick(List.of(0, 0, 0, 0, 1, 1, 2)); triangles > 0; triangles--) {
            int inner = dice.between(1, order.size() - 1);
            addTriangle(order.get(inner), order.get(dice.between(0, inner - 1)));
        }
        String term = term();
        String at = String.join(",", dice.percent(60) ? kept : dice.shuffled(kept));
        String out = "C[" + at + "]";
        if (summed.isEmpty()) {
            return loops(order, guarded(out + " `=|=|+=` " + term + ";\n"));
        }
        boolean findsPlace = dice.percent(20);
        boolean isSum = !findsPlace && dice.percent(70);
        String update = findsPlace
                ? "T v = TERM;\nif (v `>|>|>=|<` BEST) {\nBEST = v;\nPLACE = " + place() + ";\n}\n"
                : isSum ? "BEST `+=|+=|+=|-=` TERM;\n" : dice.pick("BEST = Math.`max|min`(BEST, TERM);\n",
                        "BEST = Math.`max|min`(BEST, TERM);\n", "T v = TERM;\nif (v `>|<` BEST) BEST = v;\n");
        update = guarded(update.replace("TERM", term));
        if (inMemory) {
            return loops(order, update.replace("BEST", out).replace("PLACE", "I[" + at + "]"));
        }
        String start = "T t = `0|0|%s|%s`;\n".formatted(isSum ? "1" : "LEAST", out);
        String end = kept.isEmpty() && dice.percent(60) ? "return t;\n" : dice.pick(
                "@ = t;\n", "@ = t;\n", "@ = t;\n", "@ = 2 * t + 3 * @;\n", "@ = Math.max(t, 0);\n",
                "if (t > 0) @ = t;\n").replace("@", out);
        String inner = loops(summed, update.replace("BEST", "t").replace("PLACE", "at"));
        return loops(order.subList(0, kept.size()),
                start + (findsPlace ? "int at = -1;\n" + inner + "I[" + at + "] = at;\n" : inner) + end);
    }

    private void addTriangle(String inner, String outer) {
        String bounds = dice.pick("0; @ <= ^", "0; @ < ^", "^; @ < N", "^ + 1; @ < N", "");
        if (bounds.isEmpty()) {
            tests.add(inner + " `<=|<|>|>=|!=` " + outer);
            return;
        }
        if (bounds.startsWith("0") || dice.percent(50)) {
            writer.shareExtent(inner, outer);
        }
        headers.put(inner, ("int @ = " + bounds + "; @++").replace("@", inner).replace("^", outer));
    }

    /** As in a product, where each operand lacks one side's counters, or else with any subscripts. */
    private String term() {
        List<String> left = new ArrayList<>(summed);
        List<String> right = new ArrayList<>(summed);
        boolean isProduct = kept.size() > 1 && !summed.isEmpty() && dice.percent(80);
        for (int at = 0; at < kept.size(); at++) {
            int side = !isProduct ? 2 : at < 2 ? at : dice.between(0, 2);
            if (side != 1) left.add(0, kept.get(at));
            if (side != 0) right.add(kept.get(at));
        }
        if (!isProduct) {
            right.removeIf(counter -> dice.percent(40));
        }
        if (!kept.isEmpty() && !summed.isEmpty() && dice.percent(15)) {
            String shifted = kept.get(0) + " + " + summed.get(0) + " - 1";
            left.set(left.indexOf(kept.get(0)), shifted);
            left.remove(summed.get(0));
            tests.add("%s >= 0 && %1$s < n%s".formatted(shifted, writer.extent(kept.get(0))));
        }
        String form = isProduct || dice.percent(50)
                ? dice.pick("@ * ^", "@ * ^", "@ * ^", "2 * @ * ^", "@ * ^ * X[%s]", "(@ - ^) * (@ - ^)", "@ + ^",
                        "@ * ^ + ^ * W[%s]", "(@ - X[%s]) * ^", "(@ + (%s & 1)) * ^")
                : dice.pick("@", "@", "Math.abs(@)", "(@ > 0 ? @ : 1)", "~(T) 7 / (@ + 100)~@~");
        return form.formatted(dice.pick(both(kept, summed)))
                .replace("@", "A[" + String.join(",", dice.percent(50) ? left : dice.shuffled(left)) + "]")
                .replace("^", "B[" + String.join(",", dice.percent(50) ? right : dice.shuffled(right)) + "]");
    }

    private String place() {
        return summed.stream().reduce((slow, fast) -> "(%s) * n%s + %s".formatted(slow, writer.extent(fast), fast))
                .orElseThrow();
    }

    private String guarded(String statements) {
        return tests.stream().map(test -> "if (" + test + ") {\n").collect(Collectors.joining())
                + statements + "}\n".repeat(tests.size());
    }

    private String loops(List<String> counters, String body) {
        return counters.stream()
                .map(it -> "for (" + headers.getOrDefault(it, it).replace("N", "n" + writer.extent(it)) + ") {\n")
                .collect(Collectors.joining()) + body + "}\n".repeat(counters.size());
    }

    private static List<String> both(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
