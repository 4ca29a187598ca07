package dev.cortado.internal.compile;

import dev.cortado.GpuExecutor;
import java.net.URL;
import java.security.CodeSource;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides whose each class of a compilation is, so that a refusal leads with a line that the user can change.
 *
 * <p>The user's classes are those that come from where the submitted work does, and all that are not in an archive: a
 * project's modules are directories while it is being worked on, and its dependencies are jars.
 */
final class Authors {
    /** A wrapper's lambda may capture another wrapper's before it comes to the user's. */
    private static final int MAX_WRAPPERS = 4;

    private final Set<String> ownLocations = new HashSet<>();

    /** Whose a class is. */
    enum Author {
        USER,
        CORTADO,
        LIBRARY
    }

    /** For work whose entry is a static method of {@code owner}, or else a method of the first root. */
    Authors(Class<?> owner, boolean isStatic, Roots roots) {
        if (isStatic) {
            ownLocations.add(location(owner));
        } else {
            Object work = roots.get(0);
            add(work instanceof GridWork grid ? grid.body() : work, MAX_WRAPPERS);
        }
    }

    /** A library that submits work for its caller wraps the caller's lambda in one of its own. */
    private void add(@Nullable Object work, int depth) {
        if (work == null) {
            return;
        }
        Class<?> type = work.getClass();
        ownLocations.add(location(type));
        int captures = depth > 0 && Lambdas.isLambda(type) ? Lambdas.captureCount(type) : 0;
        for (int at = 1; at <= captures; at++) {
            FieldAccess field = new FieldAccess(type, "arg$" + at);
            Object captured = field.type().isInterface() ? field.get(work) : null;
            if (captured != null && Lambdas.isLambda(captured.getClass())) {
                add(captured, depth - 1);
            }
        }
    }

    Author of(Class<?> type) {
        if (ClassTable.isPlatform(type)) {
            return Author.LIBRARY;
        }
        String location = location(type);
        // An application may have been packed into one jar with Cortado.
        if (location.equals(location(Authors.class)) && type.getName().startsWith(GpuExecutor.class.getPackageName())) {
            return Author.CORTADO;
        }
        boolean isArchive = !location.isEmpty() && !(location.startsWith("file:") && location.endsWith("/"));
        return isArchive && !ownLocations.contains(location) ? Author.LIBRARY : Author.USER;
    }

    /** Returns the empty string for a class that came from nowhere, such as one compiled in memory. */
    private static String location(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        URL url = source == null ? null : source.getLocation();
        return url == null ? "" : url.toString();
    }
}
