package dev.cortado.internal.runtime.jni;

/** The simulator's controls. A queue of 0 means every queue. */
public final class NativeSimulator {
    private NativeSimulator() {}

    public static native void hold(long context, long queue, boolean held);

    public static native void jitter(long context, long seed, int micros);

    public static native void failLaunches(long context, int count);

    public static native void failAllocations(long context, int count);

    public static native void limitCapability(long context, int major, int minor);

    public static native void lose(long context);
}
