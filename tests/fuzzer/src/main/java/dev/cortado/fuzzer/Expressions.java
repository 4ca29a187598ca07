package dev.cortado.fuzzer;

import static dev.cortado.fuzzer.Kind.BOOLEAN;
import static dev.cortado.fuzzer.Kind.DOUBLE;
import static dev.cortado.fuzzer.Kind.FLOAT;
import static dev.cortado.fuzzer.Kind.INT;
import static dev.cortado.fuzzer.Kind.LONG;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Draws expressions from tables of forms, in which {@code $I}, {@code $L}, {@code $F}, {@code $D} and {@code $Z} are
 * operands of those types, {@code $T} one of the result's type, {@code $N} any number and {@code $K} a literal.
 * Every result is exactly specified: nothing here shows a NaN's bits or calls a transcendental function.
 */
final class Expressions {
    private static final Pattern OPERAND = Pattern.compile("\\$([ILFDZTNK])");

    private static final List<String> NUMBER = List.of(
            "($T + $T)", "($T + $T)", "($T - $T)", "($T * $T)", "($T + $K)", "($T * $K)", "(-$T)", "($Z ? $T : $T)",
            "Math.min($T, $T)", "Math.max($T, $T)", "Math.abs($T)");
    private static final List<String> WHOLE = List.of(
            "($T & $T)", "($T | $T)", "($T ^ $T)", "($T & $K)", "(~$T)", "($T << $I)", "($T >> $I)", "($T >>> $I)",
            "($T << 3)", "($T >> 33)", "($T >>> 1)", "($T / ($T | 1))", "($T % ($T | 1))", "($T / ($K | 2))",
            "($T % ($K | 2))", "($T / 8)", "($T % 4)", "Math.floorMod($T, $T | 1)", "Math.floorDiv($T, $T | 1)");
    private static final List<String> REAL = List.of(
            "($T / $T)", "($T / $K)", "($T % $T)", "($T * $T + $T)", "Math.fma($T, $T, $T)", "Math.signum($T)",
            "Math.copySign($T, -1f)");
    private static final List<String> THROWING = List.of(
            "($T / $T)", "($T % $T)", "($T / ($T & 1023))", "Math.addExact($T, $T)", "Math.multiplyExact($T, 3)");

    private static final Map<Kind, List<String>> FORMS = Map.of(
            INT, forms(WHOLE, "((int) $N)", "((int) $N)", "((byte) $I + 0)", "((short) $I + 0)", "((char) $I + 0)",
                    "($I & 0xff)", "Integer.bitCount($I)", "Long.numberOfLeadingZeros($L)", "Integer.reverse($I)",
                    "Integer.numberOfTrailingZeros($I)", "Integer.rotateLeft($I, $I)", "Integer.compare($I, $I)",
                    "Long.compare($L, $L)", "Float.compare($F, $F)", "Math.round($F)", "Float.floatToIntBits($F)",
                    "Integer.divideUnsigned($I, $I | 1)", "Integer.remainderUnsigned($I, $K | 2)", "($Z ? 1 : 0)",
                    "TABLE[$I & 7]", "new Pair($I, $L).fold()"),
            LONG, forms(WHOLE, "((long) $N)", "((long) $I)", "($I * $L)", "($I & 0xFFFFFFFFL)", "Math.round($D)",
                    "Math.multiplyHigh($L, $L)", "Long.rotateRight($L, $I)", "Long.reverseBytes($L)",
                    "Double.doubleToLongBits($D)", "new Pair($I, $L).second()"),
            FLOAT, forms(REAL, "((float) $N)", "((float) $N)", "((float) Math.sqrt($F))", "((float) Math.floor($F))",
                    "((float) ($F * $D))", "((float) ($F * 0.5))",
                    "((float) Math.max(Math.rint($F), $D))", "((float) ((double) $F / $F))",
                    "Float.intBitsToFloat($I)", "($I * $F)"),
            DOUBLE, forms(REAL, "((double) $N)", "((double) $N)", "Math.sqrt($D)", "Math.floor($D)", "Math.ceil($D)",
                    "Math.rint($D)", "Double.longBitsToDouble($L)", "Math.IEEEremainder($D, $D)", "($F + $D)"),
            BOOLEAN, List.of("($I < $I)", "($I <= $I)", "($I == $I)", "($I > $I)", "(($I & 3) != 0)", "($L >= $L)",
                    "($L != $L)", "($F < $F)", "($F >= $F)", "($D > $D)", "($D <= $D)", "($N == $N)", "($N != $N)",
                    "($N < $N)", "(!$Z)", "($Z && $Z)", "($Z || $Z)", "($Z ^ $Z)", "($Z & $Z)", "Double.isNaN($D)",
                    "(Integer.compareUnsigned($I, $I) < 0)"));

    private Expressions() {}

    private static List<String> forms(List<String> family, String... own) {
        return Stream.of(NUMBER, family, List.of(own)).flatMap(List::stream).toList();
    }

    static Node any(Scope scope, Kind kind) {
        return draw(scope, kind, scope.dice.between(1, 3));
    }

    static Node draw(Scope scope, Kind kind, int depth) {
        Dice dice = scope.dice;
        if (depth == 0 || (kind != BOOLEAN && dice.percent(15))) {
            return leaf(scope, kind);
        }
        List<Scope.Helper> helpers = scope.helpers.stream().filter(helper -> helper.result() == kind).toList();
        if (!helpers.isEmpty() && dice.percent(15)) {
            Scope.Helper helper = dice.pick(helpers);
            List<Node> operands = helper.parameters().stream().map(type -> draw(scope, type, depth - 1)).toList();
            return new Node(kind, helper.name() + "(#" + ", #".repeat(operands.size() - 1) + ")", operands);
        }
        boolean throwing = (kind == INT || kind == LONG) && scope.risksFault();
        return fill(scope, kind, kind, dice.pick(throwing ? THROWING : FORMS.get(kind)), depth - 1);
    }

    /** A node of {@code kind} from a form in which {@code $T} has that {@code type}. */
    static Node fill(Scope scope, Kind kind, Kind type, String form, int depth) {
        List<Node> operands = new ArrayList<>();
        String text = OPERAND.matcher(form).replaceAll(operand -> {
            operands.add(switch (operand.group(1)) {
                case "I" -> draw(scope, INT, depth);
                case "L" -> draw(scope, LONG, depth);
                case "F" -> draw(scope, FLOAT, depth);
                case "D" -> draw(scope, DOUBLE, depth);
                case "Z" -> draw(scope, BOOLEAN, Math.max(depth, 1));
                case "N" -> draw(scope, scope.dice.pick(Kind.NUMBERS), depth);
                case "K" -> literal(scope, type);
                default -> draw(scope, type, depth);
            });
            return "#";
        });
        return new Node(kind, text, operands);
    }

    private static Node literal(Scope scope, Kind kind) {
        return Node.of(kind, scope.dice.pick(kind.literals));
    }

    private static Node leaf(Scope scope, Kind kind) {
        Dice dice = scope.dice;
        List<Variable> arrays = scope.sources.keySet().stream().filter(array -> array.kind() == kind).toList();
        if (!arrays.isEmpty() && dice.percent(50)) {
            Variable array = dice.pick(arrays);
            return Node.of(kind, array.name() + "[" + scope.subscript(array, scope.sources.get(array)) + "]");
        }
        List<Variable> variables = scope.readable.stream().filter(variable -> variable.kind() == kind).toList();
        if (variables.isEmpty() || dice.percent(20)) {
            return literal(scope, kind);
        }
        // The latest variables are the ones that differ between iterations.
        int first = dice.percent(70) ? Math.max(0, variables.size() - 3) : 0;
        return dice.pick(variables.subList(first, variables.size())).read();
    }
}
