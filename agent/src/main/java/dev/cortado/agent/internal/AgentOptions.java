package dev.cortado.agent.internal;

import dev.cortado.internal.compile.Departure;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What follows the jar's name in {@code -javaagent}.
 *
 * @param packages internal names of packages and classes
 * @param reportTo null for no report, empty for the standard error, or else a file
 */
record AgentOptions(List<String> packages, @Nullable String reportTo, boolean force, Set<Departure> allowed) {
    private static final String EVERY_PACKAGE = "*";
    private static final String USAGE = "The options, separated by commas, are packages=NAME[:NAME...], report[=FILE],"
            + " force and allow=WHAT[:WHAT...], where WHAT is regrouping, transcendentals, fastMath or libraries.";

    static AgentOptions parse(String text) {
        List<String> packages = new ArrayList<>();
        Set<Departure> allowed = EnumSet.noneOf(Departure.class);
        String reportTo = null;
        boolean force = false;
        for (String option : text.isEmpty() ? new String[0] : text.split(",", -1)) {
            String[] parts = option.split("=", 2);
            String value = parts.length == 1 ? "" : parts[1];
            if (parts.length == 2 && value.isEmpty()) {
                throw misuse("'" + option + "' has no value");
            }
            switch (parts[0]) {
                case "packages" -> {
                    for (String name : list(option, value)) {
                        packages.add(internalName(name));
                    }
                }
                case "allow" -> {
                    for (String name : list(option, value)) {
                        allowed.addAll(departures(name));
                    }
                }
                case "report" -> reportTo = value;
                case "force" -> {
                    if (!value.isEmpty()) {
                        throw misuse("'force' takes no value");
                    }
                    force = true;
                }
                default -> throw misuse("unknown option '" + option + "'");
            }
        }
        return new AgentOptions(List.copyOf(packages), reportTo, force, allowed);
    }

    /** Returns whether a class is named, or is in a named class or package or below one. */
    boolean selects(String internalName) {
        for (String name : packages) {
            if (name.equals(EVERY_PACKAGE) || (internalName.startsWith(name)
                    && (internalName.equals(name) || "/$".indexOf(internalName.charAt(name.length())) >= 0))) {
                return true;
            }
        }
        return false;
    }

    private static String[] list(String option, String value) {
        if (value.isEmpty()) {
            throw misuse("'" + option + "' has no value");
        }
        return value.split(":", -1);
    }

    private static String internalName(String name) {
        if (!name.equals(EVERY_PACKAGE)) {
            for (String part : name.split("\\.", -1)) {
                if (!isIdentifier(part)) {
                    throw misuse("'" + name + "' is not the name of a package or a class");
                }
            }
        }
        return name.replace('.', '/');
    }

    private static boolean isIdentifier(String part) {
        for (int at = 0; at < part.length(); at = part.offsetByCodePoints(at, 1)) {
            if (!Character.isJavaIdentifierPart(part.codePointAt(at))) {
                return false;
            }
        }
        return !part.isEmpty();
    }

    private static List<Departure> departures(String name) {
        return switch (name) {
            case "regrouping" -> List.of(Departure.REASSOCIATION);
            case "transcendentals" -> List.of(Departure.TRANSCENDENTALS);
            case "fastMath" -> List.of(Departure.FAST_MATH);
            case "libraries" -> List.of(Departure.LIBRARIES);
            default -> throw misuse("'" + name + "' is not something to allow");
        };
    }

    private static IllegalArgumentException misuse(String problem) {
        return new IllegalArgumentException(problem + ". " + USAGE);
    }
}
