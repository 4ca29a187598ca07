package dev.cortado.ops;

import dev.cortado.internal.grid.Lane;

/** Where an operation's sequential definition and its grids part. The compiler replaces both methods, by name. */
final class Device {
    private Device() {}

    /** Returns true in submitted work, outside any grid. The JVM would run a grid's threads far too slowly. */
    static boolean canLaunch() {
        return false;
    }

    /** Returns the running thread of a grid that was launched because {@link #canLaunch} held. */
    @SuppressWarnings("DoNotCallSuggester")
    static Lane lane() {
        throw new IllegalStateException("only a device runs the grids of an operation");
    }
}
