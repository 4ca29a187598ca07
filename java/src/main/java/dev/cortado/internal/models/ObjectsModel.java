package dev.cortado.internal.models;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The device does not always know whether two strings or boxes are one object, and their contents decide anyway. */
final class ObjectsModel {
    private ObjectsModel() {}

    public static boolean equals(@Nullable Object a, @Nullable Object b) {
        if (a instanceof String || a instanceof Integer || a instanceof Long || a instanceof Double) {
            return a.equals(b);
        }
        return Objects.equals(a, b);
    }
}
