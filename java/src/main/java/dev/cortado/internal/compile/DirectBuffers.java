package dev.cortado.internal.compile;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** Gives work the elements of a direct buffer, which has no array of its own. */
final class DirectBuffers {
    private DirectBuffers() {}

    /** Returns a new array of all the elements, whatever the position and the limit. */
    static Object copyOf(Buffer buffer) {
        Buffer whole = buffer.duplicate().clear();
        int size = whole.capacity();
        if (whole instanceof ByteBuffer bytes) {
            return ByteBuffer.allocate(size).put(bytes).array();
        } else if (whole instanceof ShortBuffer shorts) {
            return ShortBuffer.allocate(size).put(shorts).array();
        } else if (whole instanceof IntBuffer ints) {
            return IntBuffer.allocate(size).put(ints).array();
        } else if (whole instanceof LongBuffer longs) {
            return LongBuffer.allocate(size).put(longs).array();
        } else if (whole instanceof FloatBuffer floats) {
            return FloatBuffer.allocate(size).put(floats).array();
        }
        return DoubleBuffer.allocate(size).put((DoubleBuffer) whole).array();
    }
}
