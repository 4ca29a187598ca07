package dev.cortado.bench;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The command line: names, and options that begin with two dashes. docs/development.md describes each. */
record Options(List<String> arguments) {
    private static final Set<String> SWITCHES = Set.of("--list", "--prepare", "--device-only", "--exact", "--fast",
            "--kernels", "--explain", "--source", "--small");
    private static final String WITH_VALUE = "--(timeout|budget|seed|count)=[0-9]{1,9}|--peers=.+";

    static Options of(String... arguments) {
        return new Options(List.of(arguments));
    }

    static String usage() {
        return String.join(" ", SWITCHES.stream().sorted().toList())
                + " --timeout=SECONDS --budget=SECONDS --seed=N --count=N --peers=FILE";
    }

    boolean areKnown() {
        return arguments.stream()
                .filter(it -> it.startsWith("--"))
                .allMatch(it -> SWITCHES.contains(it) || it.matches(WITH_VALUE));
    }

    /** Without the numbers, which select nests. */
    List<String> names() {
        return arguments.stream().filter(it -> !it.startsWith("--") && !isNumber(it)).toList();
    }

    List<Integer> numbers() {
        return arguments.stream().filter(Options::isNumber).map(Integer::valueOf).distinct().toList();
    }

    /** Every benchmark runs when none is named. */
    boolean selects(String name) {
        return names().contains(name) || (names().isEmpty() && numbers().isEmpty());
    }

    boolean has(String option) {
        return arguments.contains(option);
    }

    Optional<String> value(String option) {
        String prefix = option + "=";
        return arguments.stream()
                .filter(it -> it.startsWith(prefix))
                .findFirst()
                .map(it -> it.substring(prefix.length()));
    }

    int number(String option, int usual) {
        return value(option).map(Integer::valueOf).orElse(usual);
    }

    List<Mode> modes(Mode... usual) {
        List<Mode> given = Arrays.stream(Mode.values()).filter(it -> has(it.isFast() ? "--fast" : "--exact")).toList();
        return given.isEmpty() ? List.of(usual) : given;
    }

    private static boolean isNumber(String argument) {
        return argument.matches("[0-9]{1,9}");
    }
}
