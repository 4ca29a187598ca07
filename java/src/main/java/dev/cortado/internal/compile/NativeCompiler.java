package dev.cortado.internal.compile;

import org.jspecify.annotations.Nullable;

/** The compiler's entry points. Each {@code byte[]} is a {@link Wire} message. */
final class NativeCompiler {
    private NativeCompiler() {}

    /**
     * Compiles a call, putting questions to {@code linkage} on this thread.
     *
     * @return the work's name, the report, and either a refusal or a program and the shape of its result
     */
    static native byte[] compile(Linkage linkage, byte[] entry);

    /** Returns the handle for {@link Program#takingFromDevice}, or 0. */
    static native long takingFromDevice(long program, int[] sources);

    /** Returns the exception or the refusal that a site stands for, given its two details. */
    static native byte[] site(long program, int site, int a, int b);

    /** Returns the name and the PTX of each kernel. */
    static native byte[] modules(long program);

    /** Returns the figures of a {@link Forecast}, and the site at which the arguments will be refused or -1. */
    static native byte[] forecast(long program, byte[] arguments);

    /**
     * Returns a {@link DryRun}.
     *
     * @param heap for each heap argument, the array or its rows, and then null or where each row starts
     */
    static native byte[] dryRun(long program, long context, byte[] arguments, @Nullable Object[] heap);

    /** Returns why a program is slow, once a job of it has said that it is. */
    static native byte[] slowness(long program);

    /** See {@link PtxDump}. */
    static native void dumpTo(byte[] directory);

    /** See {@link Schedules#force(long)}. */
    static native void forceNumber(long number);

    /** See {@link Schedules#force(String)}. */
    static native void forceLabel(byte[] label);

    /** See {@link Schedules#release()}. */
    static native void forceNothing();

    /** Frees a program, once the work that runs it is done. */
    static native void release(long program);
}
