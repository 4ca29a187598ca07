package dev.cortado.docs;

import dev.cortado.GpuExecutor;

/** What the class made of a fragment extends. */
public abstract class Fragment {
    /** A fresh executor for each snippet, so that its totals start at zero. */
    protected static GpuExecutor gpu;

    /** Runs the snippet's statements, with its context's. */
    public abstract void runSnippet() throws Exception;
}
