package dev.cortado.internal.compile;

/** A compiled plan. */
public final class Program {
    private Program() {}

    public long handle() {
        throw new UnsupportedOperationException();
    }

    public String kernelName() {
        throw new UnsupportedOperationException();
    }

    public boolean mayWrite(int arrayParameter) {
        throw new UnsupportedOperationException();
    }

    public Throwable exception(int site, int a, int b) {
        throw new UnsupportedOperationException();
    }

    public Refusal refusal(int site) {
        throw new UnsupportedOperationException();
    }
}
