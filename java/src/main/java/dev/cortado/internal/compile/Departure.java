package dev.cortado.internal.compile;

/** A way in which compiled work may behave otherwise than the JVM. {@code departure.rs} has them in this order. */
public enum Departure {
    REASSOCIATION,
    TRANSCENDENTALS,
    FAST_MATH,
    LIBRARIES,
    DEVICE_API
}
