package dev.cortado.examples.chat;

/** A model that cannot be fetched, read or run. The message is for the user, and names the file and the cause. */
final class BadModel extends RuntimeException {
    private static final long serialVersionUID = 1L;

    BadModel(String message) {
        super(message);
    }

    BadModel(String message, Exception cause) {
        super(message, cause);
    }
}
