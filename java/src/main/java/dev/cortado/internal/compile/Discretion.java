package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;

/** Keeps one compilation to its {@link Terms}. */
record Discretion(Terms terms) {
    /** Completes the message that starts the compilation. */
    @SuppressWarnings("EnumOrdinal")
    void writeTo(Wire.Writer entry) {
        int allowance = 0;
        for (Departure departure : terms.allowed()) {
            allowance |= 1 << departure.ordinal();
        }
        entry.number(allowance);
    }

    byte[] classFile(Class<?> type, ClassTable classes) {
        byte[] defined = terms.classFile(type);
        byte[] file = defined == null ? classes.file(type) : defined;
        if (!terms.wasDefinedFrom(type, file)) {
            throw new LinkFailure(
                    Reason.CLASS_UNAVAILABLE,
                    "the class file of " + type.getName() + " is not the one that it was loaded from",
                    "It has been rebuilt since, or was changed by a loader or an agent, or has a namesake.");
        }
        return file;
    }

    /**
     * Returns what is reported for an exception of this class. Building the real one could run the program's own
     * constructors and methods, which are about to run again on the CPU.
     */
    static Throwable standIn(Class<?> exception) {
        return new StandIn(exception.getName());
    }

    /**
     * Reading a field must not initialise its class early, nor take the place of reading it again and again. A field
     * that is written is always read first.
     */
    void beforeReading(FieldAccess field) {
        requireInitialised(field.owner());
        if (field.isVolatile()) {
            throw new LinkFailure(
                    Reason.UNSUPPORTED,
                    "a volatile field of " + field.owner().getName() + " is used, and other threads may rely on when",
                    "Use it outside the method, and pass its value in or out.");
        }
    }

    /** Only the program itself may run an initialiser, since it can tell when and on which thread one runs. */
    void requireInitialised(Class<?> type) {
        if (terms.awaitsInitialiser(type)) {
            throw new LinkFailure(
                    Reason.CLASS_UNAVAILABLE,
                    "the class " + type.getName() + " is not initialised yet",
                    "Calls can be offloaded once the program has initialised it.");
        }
    }

    private static final class StandIn extends RuntimeException {
        private static final long serialVersionUID = 1L;

        StandIn(String className) {
            super(className, null, false, false);
        }

        @Override
        @SuppressWarnings("OverrideThrowableToString")
        public String toString() {
            return String.valueOf(getMessage());
        }
    }
}
