package dev.cortado.internal.models;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** For the classes behind {@code MethodHandles.byteBufferViewVarHandle}. */
final class ByteBufferHandleModel {
    private ByteBufferHandleModel() {}

    public static @Nullable Object session(ByteBuffer buffer) {
        return BufferModel.session(buffer);
    }

    public static @Nullable Object scope(ByteBuffer buffer) {
        return BufferModel.session(buffer);
    }
}
