package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;

/** An obstacle found on the Java side. The native compiler adds the line and the calls that lead to it. */
final class LinkFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final Reason reason;
    private final String problem;
    private final String advice;

    LinkFailure(Reason reason, String problem, String advice) {
        super(problem, null, false, false);
        this.reason = reason;
        this.problem = problem;
        this.advice = advice;
    }

    /** For an obstacle that belongs to the work as a whole, which begins at {@code position}. */
    Refusal asRefusal(String kernel, String position) {
        return new Refusal(reason, kernel, position + ": " + problem + ". " + advice);
    }

    Wire.Writer writeTo(Wire.Writer out) {
        return out.constant(reason).text(problem).text(advice);
    }
}
