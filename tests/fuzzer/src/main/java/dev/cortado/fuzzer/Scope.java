package dev.cortado.fuzzer;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What code may name at one point of a program. A block works on a {@link #nested} copy. */
final class Scope {
    /** A static method of the program. */
    record Helper(Kind result, String name, List<Kind> parameters) {}

    final Dice dice;
    /** The chance, in percent, that a choice ignores what keeps iterations independent. */
    final int hazards;
    /** The chance, in percent, that an operation goes without the guard that keeps it from throwing. */
    final int faults;
    /** Whether the program allows reassociation, so that its float totals must be exact in any order. */
    final boolean regroups;

    final List<Variable> readable = new ArrayList<>();
    final List<Variable> assignable = new ArrayList<>();
    final List<Helper> helpers = new ArrayList<>();
    /** The arrays that may be read, and at which subscripts. */
    final Map<Variable, List<String>> sources = new LinkedHashMap<>();
    /** The arrays that this iteration may write, and at which subscripts. */
    final Map<Variable, List<String>> targets = new LinkedHashMap<>();
    /** Every subscript that is in bounds in an ordinary array. */
    final List<String> subscripts = new ArrayList<>();
    /** The updates that the enclosing loop makes to what outlives it. */
    final List<Reduction> reductions = new ArrayList<>();
    /** Statements that leave from here, such as {@code continue}. */
    final List<String> exits = new ArrayList<>();
    /** How many loops inside the body enclose this point. */
    int innerLoops;

    Scope(Dice dice, int hazards, int faults, boolean regroups) {
        this.dice = dice;
        this.hazards = hazards;
        this.faults = faults;
        this.regroups = regroups;
    }

    Scope nested() {
        Scope copy = new Scope(dice, hazards, faults, regroups);
        copy.readable.addAll(readable);
        copy.assignable.addAll(assignable);
        copy.helpers.addAll(helpers);
        copy.sources.putAll(sources);
        copy.targets.putAll(targets);
        copy.subscripts.addAll(subscripts);
        copy.reductions.addAll(reductions);
        copy.exits.addAll(exits);
        copy.innerLoops = innerLoops;
        return copy;
    }

    boolean takesHazard() {
        return dice.percent(hazards);
    }

    boolean risksFault() {
        return dice.percent(faults);
    }

    /** One of an array's {@code safe} subscripts, or now and then one that collides or is out of bounds. */
    String subscript(Variable array, List<String> safe) {
        boolean ordinary = Arguments.ARRAYS.contains(array) && !subscripts.isEmpty();
        String subscript = dice.pick(ordinary && takesHazard() ? subscripts : safe);
        return dice.percent(faults / 2) ? subscript + dice.pick(" + 1", " - 1", " + p", " + 9") : subscript;
    }
}
