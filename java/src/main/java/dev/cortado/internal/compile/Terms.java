package dev.cortado.internal.compile;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a compilation must keep to when the program has not asked for it, and so must not notice it. */
public interface Terms {
    /** Returns the departures that the user has opted into. */
    Set<Departure> allowed();

    /** Returns the file from which a class was defined, or null to ask its loader. */
    byte @Nullable [] classFile(Class<?> type);

    /** Returns whether the file that a class's loader offers is, for all that is known, the one it was defined from. */
    boolean wasDefinedFrom(Class<?> type, byte[] file);

    /** Returns whether a use of the class would run a static initialiser, or wait for one. */
    boolean awaitsInitialiser(Class<?> type);
}
