package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Builds the exception for a fault, from what {@code encode_site.rs} writes of its site. */
final class Faults {
    /** Ends a piece of a message when the detail after it is to be printed without a sign. */
    private static final String UNSIGNED_DETAIL = "\0";

    /** This and the characters after it stand in a piece for the details, in order. */
    private static final char DETAIL_AGAIN = '\ufde0';

    /** The line number of a native method's frame. */
    private static final int NATIVE = -2;

    /** By their numbers, the exceptions that the work itself creates and the classes that failed to initialise. */
    private final Map<Integer, Class<?>> known = new TreeMap<>();

    /** Every class by its number, held so that a program does not keep its loader alive for nothing. */
    private final List<WeakReference<Class<?>>> classes;

    private final boolean isDiscreet;

    Faults(ClassTable table, Set<Class<?>> failed, boolean isDiscreet) {
        this.isDiscreet = isDiscreet;
        classes = table.all().stream().map(type -> new WeakReference<Class<?>>(type)).toList();
        for (Class<?> type : table.all()) {
            if (Throwable.class.isAssignableFrom(type) || failed.contains(type)) {
                known.put(table.numberOf(type), type);
            }
        }
    }

    /** Without {@code inputs}, runs no code of the application's, and so may leave the message out. */
    Throwable read(Wire.Reader in, int[] details, @Nullable Object @Nullable [] inputs, String kernel) {
        StackTraceElement[] frames = new StackTraceElement[in.number()];
        for (int at = 0; at < frames.length; at++) {
            frames[at] = frame(in.text(), in.text(), in.text(), in.number());
        }
        if (in.flag()) {
            return Initialisers.errorOf(Objects.requireNonNull(known.get(in.number())), frames);
        }
        String name = in.text();
        Class<?> type = known.values().stream()
                .filter(candidate -> candidate.getName().equals(name))
                .findFirst()
                .orElseGet(() -> ClassTable.find(Object.class, name));
        if (isDiscreet) {
            return Discretion.standIn(type);
        }
        String[] pieces = in.texts();
        try {
            Object made = pieces.length == 0 || inputs == null
                    ? null
                    : new Recipe(number -> Objects.requireNonNull(classes.get(number).get()), inputs)
                            .follow(join(pieces, details));
            if (made instanceof Throwable whole) {
                return whole;
            }
            Throwable thrown = NativeAccess.newThrowable(type, (String) made);
            thrown.setStackTrace(frames);
            return thrown;
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            return unbuildable(type, frames, e.getCause() == null ? e : e.getCause(), kernel);
        }
    }

    /** The JVM would have thrown something else there, which the work might have caught. */
    private static Refusal unbuildable(Class<?> type, StackTraceElement[] frames, Throwable why, String kernel) {
        StringBuilder text = new StringBuilder("the work throws a " + type.getSimpleName());
        text.append(" that cannot be built apart from it (").append(why).append("). Call it on the JVM to see that.");
        Arrays.stream(frames).forEach(frame -> text.append("\n\tin ").append(frame));
        return new Refusal(Reason.UNSUPPORTED, kernel, text.toString());
    }

    private static String join(String[] pieces, int[] details) {
        StringBuilder message = new StringBuilder();
        for (int at = 0; at < pieces.length - 1; at++) {
            if (pieces[at].endsWith(UNSIGNED_DETAIL)) {
                message.append(pieces[at], 0, pieces[at].length() - 1).append(Integer.toUnsignedLong(details[at]));
            } else {
                message.append(pieces[at]).append(details[at]);
            }
        }
        String whole = message.append(pieces[pieces.length - 1]).toString();
        for (int at = 0; at < pieces.length - 1; at++) {
            whole = whole.replace(String.valueOf((char) (DETAIL_AGAIN + at)), Integer.toString(details[at]));
        }
        return whole;
    }

    static StackTraceElement frame(String type, String method, String file, int line) {
        boolean isNative = type.equals("java.lang.System") && method.equals("arraycopy");
        return new StackTraceElement(type, method, file.isEmpty() ? null : file, isNative ? NATIVE : line);
    }
}
