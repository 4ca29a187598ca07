package dev.cortado.internal.compile;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Runs the static initialisers of the classes that one compilation's code uses. It does so on the thread that asked
 * for the compilation, because that thread may itself be initialising one of them, and any other would wait for it.
 */
final class Initialisers {
    /**
     * The JVM throws an initialiser's own error once, and {@link NoClassDefFoundError} from then on. Compiling uses up
     * that once, so the error waits here for the first work that reaches the class.
     */
    private static final ClassValue<AtomicReference<@Nullable Error>> UNREPORTED = new ClassValue<>() {
        @Override
        protected AtomicReference<@Nullable Error> computeValue(Class<?> type) {
            return new AtomicReference<>();
        }
    };

    private final Set<Class<?>> used = new HashSet<>();
    private final Set<Class<?>> inProgress = new HashSet<>();
    private final Set<Class<?>> failed = new HashSet<>();

    /** The classes of what a use of a failed class throws: the next time, and every time after that. */
    record Failure(Class<?> next, Class<?> later) {}

    /** Returns null if the class can be used. */
    @Nullable Failure run(Class<?> type) {
        used.add(type);
        Error first = attempt(type);
        // A second attempt tells a failed class from a thread that ran out of stack or memory before starting on it.
        Error later = first == null ? null : attempt(type);
        if (first == null || later == null) {
            if (!NativeAccess.isInitialised(type)) {
                inProgress.add(type);
            }
            return null;
        }
        if (!(later instanceof LinkageError)) {
            throw later;
        }
        failed.add(type);
        AtomicReference<@Nullable Error> unreported = UNREPORTED.get(type);
        if (!first.toString().equals(later.toString())) {
            unreported.set(first);
        }
        Error next = unreported.get();
        return new Failure((next == null ? later : next).getClass(), later.getClass());
    }

    Set<Class<?>> used() {
        return used;
    }

    /** Returns the classes that this thread is in the middle of initialising. They may yet fail. */
    Set<Class<?>> inProgress() {
        return inProgress;
    }

    Set<Class<?>> failed() {
        return failed;
    }

    /** Initialises a class or waits for the thread that is doing so, and returns what the JVM throws if it fails. */
    static @Nullable Error attempt(Class<?> type) {
        try {
            Class.forName(type.getName(), true, type.getClassLoader());
            return null;
        } catch (ClassNotFoundException e) {
            throw ClassTable.unloadable(type.getName(), e);
        } catch (Error e) {
            return e;
        }
    }

    /** Returns what the JVM would have thrown where the work uses a class that has failed. */
    static Error errorOf(Class<?> type, StackTraceElement[] use) {
        Error first = UNREPORTED.get(type).getAndSet(null);
        if (first != null && !(first instanceof ExceptionInInitializerError)) {
            // The initialiser threw this itself, so its stack trace is the one that explains it.
            return first;
        }
        Error error = first == null ? attempt(type) : first;
        if (error == null) {
            throw new IllegalStateException(type.getName() + " has been initialised after failing");
        }
        error.setStackTrace(use);
        return error;
    }
}
