package dev.cortado.internal.runtime;

/** A task that does nothing. Its gate opens once it is started and its turn has come, so waiting takes no thread. */
class Signal extends Task {
    @Override
    void takeTurns() {}

    @Override
    boolean isInstant() {
        return true;
    }

    @Override
    boolean run(boolean mayWait) {
        return true;
    }
}
