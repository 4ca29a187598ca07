package dev.cortado.fuzzer;

import static dev.cortado.fuzzer.Kind.BOOLEAN;

import java.util.List;

/**
 * A way for every iteration to add to something that outlives the loop.
 *
 * <p>Where a program allows regrouping, float terms are small whole numbers and factors are 1 or -1.
 *
 * @param declaration a statement that comes before the loop
 * @param update a form as in {@link Expressions}, in which {@code $T} is of {@code type}
 * @param results the variables that it declares
 */
record Reduction(String declaration, Kind type, String update, List<Variable> results) {
    private static final List<String> EXTREMES = List.of("@ = Math.min(@, $T);", "@ = Math.max($T, @);");
    private static final List<String> WHOLE = List.of(
            "@ += $T;", "@ += $T;", "@ -= $T;", "@ = $T + @;", "@ = @ + $T - $I;", "@ *= $T | 1;", "@ &= $T | ~1024;",
            "@ |= $T;", "@ ^= $T;", "@++;", "@ += $I;", "@ = $Z ? @ + 2 : @;");
    private static final List<String> REAL = List.of("@ += $I % 16;", "@ -= $I & 7;", "@ *= ($I & 2) - 1;");
    private static final List<String> ROUNDING = List.of(
            "@ += $T;", "@ += $I % 999 / 7f;", "@ -= $I % 99 * 0.1;", "@ = $I % 50 / 3f + @;", "@ += $D;", "@ += 0.1f;",
            "@ *= 1 + $I % 9 / 99f;", "@ = Math.fma($I % 99, 0.1f, @);", "@ = $Z ? @ + 0.3f : @ - $I % 9 / 7f;",
            "@ = @ + 0.7f - $I % 5 / 3f;", "for (int k@ = $I & 3; k@ > 0; k@--) @ += k@ / 7f;",
            "for (int k@ = 0; k@ < p; k@++) @ -= $I % 9 / 7f;");
    /** These look like reductions, and are not. */
    private static final List<String> ORDERED = List.of(
            "@ = @ * 31 + $T;", "@ = $T - @;", "@ = $T;", "@ += @ & $T;", "@ = Math.max(@ + 1, $T);", "@ += $F;",
            "@ = (@ + $T) % 1000;", "@ = (byte) (@ + $T);", "@ >>= $I & 1;");

    /** A reduction into a local variable. {@code counter} is a variable of the loop. */
    static Reduction toLocal(Scope scope, String counter) {
        Dice dice = scope.dice;
        Kind type = dice.pick(Kind.VALUES);
        Variable total = new Variable(type.java, dice.name("r"));
        String start = dice.pick(type.literals);
        String update;
        if (type == BOOLEAN) {
            update = dice.pick("@ |= $Z;", "@ &= $Z;", "@ ^= $Z;", "@ = true;", "@ = @ || $Z;");
        } else if (type == Kind.INT && dice.percent(20)) {
            total = new Variable(dice.pick("byte", "short", "char"), total.name());
            start = total.narrowed(start);
            update = dice.pick("@ += $T;", "@ -= $T;", "@ *= $T | 1;", "@ ^= $T;", "@++;", "@ >>= 1;", "@ += @ & $T;");
        } else if (dice.percent(25)) {
            return extremeWithPlace(dice, total, start, counter);
        } else if (dice.percent(25)) {
            update = dice.pick(EXTREMES);
        } else if (type.isFloat()) {
            start = dice.pick("0", "1", "-3", "-0f");
            update = dice.pick(scope.regroups ? REAL : ROUNDING);
        } else {
            update = dice.pick(scope.takesHazard() || scope.takesHazard() ? ORDERED : WHOLE);
        }
        String declaration = "%s %s = %s;".formatted(total.type(), total.name(), start);
        return new Reduction(declaration, type, update.replace("@", total.name()), List.of(total));
    }

    private static Reduction extremeWithPlace(Dice dice, Variable best, String start, String counter) {
        Variable place = new Variable("int", dice.name("at"));
        boolean placed = dice.percent(70);
        String declaration = "%s %s = %s;\nint %s = -1;".formatted(best.type(), best.name(), start, place.name());
        String update = "{\n%s candidate = $T;\nif (candidate %s %s) {\n%3$s = candidate;\n%s}\n}".formatted(
                best.type(), dice.pick("<", ">", "<=", ">="), best.name(),
                placed ? place.name() + " = " + counter + ";\n" : "");
        return new Reduction(declaration, best.kind(), update, List.of(best, place));
    }

    /** Accumulation into slots of an array. {@code subscript} is in bounds in an ordinary array. */
    static Reduction toBins(Scope scope, Variable bins, String subscript) {
        Dice dice = scope.dice;
        if (bins.kind().isFloat() && !scope.regroups && dice.percent(25)) {
            // Rows that are aligned, that lie apart or that overlap.
            String rows = "{\nint row = keys[%s] %% 3 * (p + %s);\nif (slots > 15) for (int d = 0; d <= p; d++) %s\n}";
            String update = bins.name() + "[row + d] += $I % 99 / 7f + d;";
            String text = rows.formatted(subscript, dice.pick("1", "1", "2", "0"), update);
            return new Reduction("", bins.kind(), text, List.of());
        }
        String slot = dice.pick("keys[" + subscript + "]", "keys[" + subscript + "]", "($I & 0x7fffffff) % slots",
                "Math.floorMod($I, " + bins.name() + ".length)", "0", "slots - 1");
        String update = bins.kind().isFloat() && !scope.regroups && dice.percent(80)
                ? dice.pick("@ += $T;", "@ += $I % 999 / 7f;", "@ -= 0.1f;", "@ *= 1 + $I % 9 / 99f;",
                        "@ += $I % 999 / 7.0;", "@ = Math.fma($I % 99 / 7f, 0.3f, @);")
                : bins.kind().isFloat()
                ? dice.pick("@++;", "@ += $I % 16;", "@ -= $I & 3;", "@ *= ($I & 2) - 1;",
                        "@ = Math.min(@, $I % 99);", "@ = Math.max($I % 99, @);")
                : dice.pick("@++;", "@++;", "@--;", "@ += $T;", "@ -= $T;", "@ |= $T;", "@ &= $T;", "@ ^= $T;",
                        "@ = (TYPE) Math.max(@, $T);", "@ = (TYPE) Math.min((TYPE) $T, @);", "@ = (TYPE) (@ + $T);",
                        "@ *= $T | 1;", "@ = 1;", "TYPE bid = (TYPE) $T;\nif (bid > @) @ = bid;",
                        "TYPE bid = (TYPE) $T;\nif (!(@ <= bid)) @ = bid;").replace("TYPE", bins.type());
        String text = "{\nint slot = " + slot + ";\n" + update.replace("@", bins.name() + "[slot]") + "\n}";
        return new Reduction("", bins.kind(), text, List.of());
    }

    Node draw(Scope scope) {
        return Expressions.fill(scope, Kind.STATEMENT, type, update + "\n", scope.dice.between(0, 2));
    }
}
