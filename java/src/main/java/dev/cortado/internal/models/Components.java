package dev.cortado.internal.models;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One step each of a record's generated methods. A primitive component comes in its box. */
final class Components {
    private Components() {}

    static int hash(int soFar, @Nullable Object component) {
        return 31 * soFar + Objects.hashCode(component);
    }

    static boolean equal(boolean soFar, @Nullable Object a, @Nullable Object b) {
        // The device may not know whether two of these are one object, and need not.
        boolean isValue = a instanceof Record || a instanceof Number || a instanceof Boolean || a instanceof Character;
        return soFar && ((a != null && isValue) ? a.equals(b) : Objects.equals(a, b));
    }
}
