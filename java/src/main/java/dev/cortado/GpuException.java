package dev.cortado;

import org.jspecify.annotations.Nullable;

/**
 * Why work was refused, failed or could not be waited for. When work fails after it was submitted, the stack trace is
 * that of the submission; or, where one thread submits the same lambda in a tight loop, that of a recent one.
 */
public final class GpuException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** What went wrong. */
    public enum Kind {
        /** There is no driver, no card or no native library; the cause says which. */
        NO_DEVICE,
        /** The code cannot run on a GPU with the JVM's result; see {@link GpuException#getReason()}. */
        REJECTED,
        /** The work threw; the cause is what the JVM would have thrown. */
        KERNEL_THREW,
        /** The device's memory, or the executor's limit, is too small for the work. */
        OUT_OF_MEMORY,
        /** A wait ran out of time, or the device is still stuck after one did. */
        TIMEOUT,
        /** The work was cancelled, or the waiting thread was interrupted. */
        CANCELLED,
        /** The device failed, and runs nothing more in this process. */
        DEVICE_LOST,
        /** An NVIDIA library that the work calls is not installed. */
        LIBRARY_MISSING,
        /** The driver reported an error that left the device usable. */
        DRIVER,
        /** A fault in Cortado itself. */
        INTERNAL
    }

    /** Why code was refused. */
    public enum Reason {
        /** An iteration may use what another iteration writes. */
        LOOP_DEPENDENCE,
        /** The number of iterations is not known when the loop starts. */
        UNCOUNTED_LOOP,
        /** A recursion is too deep, or has no parallel loop in it or around it. */
        RECURSION,
        /** A value has a type that cannot be held on the device, or an argument does not fit its method. */
        TYPE_MISMATCH,
        /** The code uses a construct that has no meaning on the device, such as I/O. */
        UNSUPPORTED,
        /** The code calls a method marked {@code @GpuExclude}. */
        EXCLUDED,
        /** The code is past the compiler's limits on size or inlining. */
        TOO_LARGE,
        /** The bytecode of a class could not be found or read. */
        CLASS_UNAVAILABLE
    }

    private final Kind kind;
    private final @Nullable Reason reason;
    private final @Nullable String kernel;

    GpuException(
            Kind kind, String message, @Nullable Reason reason, @Nullable String kernel, @Nullable Throwable cause) {
        super(message, cause);
        this.kind = kind;
        this.reason = reason;
        this.kernel = kernel;
    }

    /** Returns what went wrong. */
    public Kind getKind() {
        return kind;
    }

    /** Returns why the code was refused, or null unless the kind is {@link Kind#REJECTED}. */
    public @Nullable Reason getReason() {
        return reason;
    }

    /** Returns the work's method as {@code Class.method}, or null if the failure belongs to no one method. */
    public @Nullable String getKernel() {
        return kernel;
    }

    /** Returns the same as {@link #getCause()}: what the work threw, or the driver's error. */
    public @Nullable Throwable cause() {
        return getCause();
    }
}
