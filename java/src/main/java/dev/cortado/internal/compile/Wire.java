package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * The messages between the compiler's Java and Rust halves; {@code wire.rs} is the other end. Numbers are big-endian, a
 * string is its length and its UTF-8, and a list is its length and its items. A constant is its ordinal: the bridge's
 * build script lists the enums that cross, and makes their Rust side from these sources.
 */
@SuppressWarnings("EnumOrdinal") // Both ends are built together, from one list of constants.
final class Wire {
    private Wire() {}

    static final class Writer {
        private final ByteArrayOutputStream out = new ByteArrayOutputStream();

        Writer number(int value) {
            out.writeBytes(ByteBuffer.allocate(Integer.BYTES).putInt(value).array());
            return this;
        }

        Writer wide(long value) {
            return number((int) (value >> Integer.SIZE)).number((int) value);
        }

        Writer flag(boolean value) {
            return number(value ? 1 : 0);
        }

        Writer constant(Enum<?> constant) {
            return number(constant.ordinal());
        }

        Writer bytes(byte[] bytes) {
            number(bytes.length).out.writeBytes(bytes);
            return this;
        }

        Writer text(String text) {
            return bytes(text.getBytes(StandardCharsets.UTF_8));
        }

        byte[] finish() {
            return out.toByteArray();
        }
    }

    static final class Reader {
        private final ByteBuffer in;

        Reader(byte[] message) {
            in = ByteBuffer.wrap(message);
        }

        int number() {
            return in.getInt();
        }

        long wide() {
            return in.getLong();
        }

        boolean flag() {
            return number() != 0;
        }

        String text() {
            byte[] bytes = new byte[number()];
            in.get(bytes);
            return new String(bytes, StandardCharsets.UTF_8);
        }

        String[] texts() {
            String[] texts = new String[number()];
            for (int at = 0; at < texts.length; at++) {
                texts[at] = text();
            }
            return texts;
        }

        <E extends Enum<E>> E constant(E[] values) {
            return values[number()];
        }

        Primitive primitive() {
            return constant(Primitive.values());
        }

        Reason reason() {
            return constant(Reason.values());
        }
    }
}
