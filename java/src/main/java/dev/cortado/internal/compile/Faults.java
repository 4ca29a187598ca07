package dev.cortado.internal.compile;

import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Builds the exception for a fault, from what {@code encode_site.rs} writes of its site. */
final class Faults {
    /** Ends a piece of a message when the detail after it is to be printed without a sign. */
    private static final String UNSIGNED_DETAIL = "\0";

    /** Stands in a piece for the first detail. */
    private static final String FIRST_DETAIL_AGAIN = "\uffff";

    /** The line number of a native method's frame. */
    private static final int NATIVE = -2;

    /** By their numbers, the exceptions that the work itself creates and the classes that failed to initialise. */
    private final Map<Integer, Class<?>> known = new TreeMap<>();

    /** Keeps no other class, so that a program does not keep its loader alive for nothing. */
    Faults(ClassTable classes, Set<Class<?>> failed) {
        for (Class<?> type : classes.all()) {
            if (Throwable.class.isAssignableFrom(type) || failed.contains(type)) {
                known.put(classes.numberOf(type), type);
            }
        }
    }

    Throwable read(Wire.Reader in, int... details) {
        StackTraceElement[] frames = new StackTraceElement[in.number()];
        for (int at = 0; at < frames.length; at++) {
            frames[at] = frame(in);
        }
        if (in.flag()) {
            return Initialisers.errorOf(Objects.requireNonNull(known.get(in.number())), frames);
        }
        String name = in.text();
        Class<?> type = known.values().stream()
                .filter(candidate -> candidate.getName().equals(name))
                .findFirst()
                .orElseGet(() -> ClassTable.find(Object.class, name));
        Throwable thrown = NativeAccess.newThrowable(type, message(in.texts(), details));
        thrown.setStackTrace(frames);
        return thrown;
    }

    private static @Nullable String message(String[] pieces, int[] details) {
        if (pieces.length == 0) {
            return null;
        }
        StringBuilder message = new StringBuilder();
        for (int at = 0; at < pieces.length - 1; at++) {
            if (pieces[at].endsWith(UNSIGNED_DETAIL)) {
                message.append(pieces[at], 0, pieces[at].length() - 1).append(Integer.toUnsignedLong(details[at]));
            } else {
                message.append(pieces[at]).append(details[at]);
            }
        }
        String whole = message.append(pieces[pieces.length - 1]).toString();
        return pieces.length == 1 ? whole : whole.replace(FIRST_DETAIL_AGAIN, Integer.toString(details[0]));
    }

    private static StackTraceElement frame(Wire.Reader in) {
        String type = in.text();
        String method = in.text();
        String file = in.text();
        int line = in.number();
        boolean isNative = type.equals("java.lang.System") && method.equals("arraycopy");
        return new StackTraceElement(type, method, file.isEmpty() ? null : file, isNative ? NATIVE : line);
    }
}
