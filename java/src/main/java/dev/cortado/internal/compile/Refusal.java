package dev.cortado.internal.compile;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Reason;
import dev.cortado.internal.Failures;

/** Says why work cannot run on the device. The message is complete, and meant for the user. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final Reason reason;
    private final String kernel;
    private final String report;

    Refusal(Reason reason, String kernel, String message) {
        this(reason, kernel, message, "");
    }

    Refusal(Reason reason, String kernel, String message, String report) {
        // One refusal is thrown at every submission from its call site, so it records nothing about any.
        super(message, null, false, false);
        this.reason = reason;
        this.kernel = kernel;
        this.report = report;
    }

    /** Returns the kind of obstacle. */
    public Reason reason() {
        return reason;
    }

    /** Returns the work's method as {@code Class.method}. */
    public String kernel() {
        return kernel;
    }

    /** Returns the exception that the application sees, with the caller's stack. */
    public GpuException asFailure() {
        return Failures.of(GpuException.Kind.REJECTED, String.valueOf(getMessage()), reason, kernel, null);
    }

    /** Returns what the compiler found out about the work's loops before it refused. */
    String report() {
        return report;
    }
}
