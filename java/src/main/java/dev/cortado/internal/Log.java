package dev.cortado.internal;

/** Holds the library's logger, which is not looked up until there is something to say. */
public final class Log {
    /** Named {@code dev.cortado}. */
    public static final System.Logger LOGGER = System.getLogger("dev.cortado");

    private Log() {}
}
