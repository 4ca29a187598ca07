package dev.cortado.internal.compile;

/** A way in which compiled work may behave otherwise than the JVM. */
public enum Departure {
    REGROUPED_SUM,
    UNORDERED_ATOMICS,
    TRANSCENDENTALS,
    FAST_MATH,
    LIBRARIES,
    DEVICE_API
}
