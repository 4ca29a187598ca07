package dev.cortado.internal.compile;

import dev.cortado.internal.NativeLibrary;

/**
 * Has work run in pieces although it fits, so that tests can cut small arrays. A setting applies to every later
 * submission in the process, and needs no device.
 */
public final class Pieces {
    private Pieces() {}

    /**
     * Has each loop that can be cut run in pieces whose windows take about this many bytes. If the number is odd, a
     * loop whose every iteration needs much more has the loops inside it cut instead.
     */
    public static void force(long bytes) {
        NativeLibrary.load();
        forceBytes(bytes);
    }

    /** Leaves the choice to the sizes again. */
    public static void release() {
        force(0);
    }

    private static native void forceBytes(long bytes);
}
