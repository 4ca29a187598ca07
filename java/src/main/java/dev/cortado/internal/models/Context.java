package dev.cortado.internal.models;

import java.util.function.BooleanSupplier;

/** What all the stages of one stream share. */
final class Context {
    boolean isParallel;

    /** The JDK does not know the size of an endless stream with a limit, and so runs its stages to count it. */
    boolean runsToCount;

    private final BooleanSupplier isSourceUnchanged;

    Context(BooleanSupplier isSourceUnchanged) {
        this.isSourceUnchanged = isSourceUnchanged;
    }

    /** A collection's size is taken when its stream is made, where the JDK takes it later and watches for changes. */
    void check() {
        if (!isSourceUnchanged.getAsBoolean()) {
            throw Translation.unsupported("on a collection that changes once its stream is made");
        }
    }
}
