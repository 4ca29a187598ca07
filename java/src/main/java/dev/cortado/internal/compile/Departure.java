package dev.cortado.internal.compile;

/** A way in which compiled work may behave otherwise than the JVM. */
public enum Departure {
    REASSOCIATION,
    TRANSCENDENTALS,
    FAST_MATH,
    LIBRARIES,
    DEVICE_API
}
