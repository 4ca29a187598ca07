package dev.cortado.internal.models;

import java.nio.Buffer;
import java.nio.ByteBuffer;

/** What the models of buffers share. A direct buffer is read from a copy, and cannot be written. */
final class Buffers {
    private Buffers() {}

    /** Returns the bytes that a direct buffer which the work has made is a view of. */
    static byte[] viewed(Buffer view) {
        if (att(view) instanceof ByteBuffer whole) {
            return (byte[]) Translation.contents(whole);
        }
        throw Translation.unsupported("on a view of a direct buffer other than a ByteBuffer");
    }

    /** Returns where such a view starts in those bytes. */
    static int start(Buffer view) {
        return (int) (address(view) - address((Buffer) att(view)));
    }

    static native long address(Buffer buffer);

    static native int checkIndex(Buffer buffer, int index);

    static native int checkIndex(Buffer buffer, int index, int bytes);

    static native int nextGetIndex(Buffer buffer);

    static native int nextGetIndex(Buffer buffer, int bytes);

    private static native Object att(Object view);
}
