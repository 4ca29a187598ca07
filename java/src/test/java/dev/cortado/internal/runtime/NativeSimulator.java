package dev.cortado.internal.runtime;

/** The simulator's controls. A queue of 0 means every queue. */
final class NativeSimulator {
    private NativeSimulator() {}

    static native void hold(long context, long queue, boolean held);

    static native void jitter(long context, long seed, int micros);

    static native void failLaunches(long context, int count);

    static native void limitCapability(long context, int major, int minor);

    static native void lose(long context);
}
