package dev.cortado.agent.internal;

/** Says why a call is left to the CPU. Nothing has been written. */
final class Declined extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final Tally.Why why;

    Declined(Tally.Why why, String detail) {
        super(detail, null, false, false);
        this.why = why;
    }
}
