package dev.cortado.internal.compile;

import dev.cortado.internal.NativeLibrary;

/**
 * Overrides the cost model, so that tests can run any legal schedule at any size. A setting applies to every later
 * submission in the process, and needs no device.
 */
public final class Schedules {
    private Schedules() {}

    /** Has each choice take one of its legal alternatives. Successive numbers go through them all. */
    public static void force(long number) {
        NativeLibrary.load();
        NativeCompiler.forceNumber(number);
    }

    /**
     * Has each choice prefer any legal alternatives whose labels contain one of these comma-separated texts. A
     * {@code $} stands for the end of a label.
     */
    public static void force(String label) {
        NativeLibrary.load();
        NativeCompiler.forceLabel(new Wire.Writer().text(label).finish());
    }

    /** Treats off-heap memory of more than 2 to this power of bytes as too large for an {@code int} to index. */
    public static void forceWindow(int bits) {
        Regions.window = bits;
    }

    /** Leaves the choices to the cost model again. */
    public static void release() {
        NativeLibrary.load();
        NativeCompiler.forceNothing();
        Regions.window = Regions.WIDEST_WINDOW;
    }
}
