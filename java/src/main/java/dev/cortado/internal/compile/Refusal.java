package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;

/** Says why work cannot run on the device. The message is complete, and meant for the user. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final Reason reason;
    private final String kernel;

    Refusal(Reason reason, String kernel, String message) {
        super(message, null, false, false);
        this.reason = reason;
        this.kernel = kernel;
    }

    /** Returns the kind of obstacle. */
    public Reason reason() {
        return reason;
    }

    /** Returns the work's method as {@code Class.method}. */
    public String kernel() {
        return kernel;
    }
}
