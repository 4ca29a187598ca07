package dev.cortado.compiler;

import dev.cortado.SmallFloats;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;

/** Products of a matrix of narrow numbers with a vector, as different programs spell them. */
final class Products {
    /** The product of a row with as much of {@code x}. */
    interface Row {
        float dot(int row, int columns, float[] x);
    }

    /** Weights that are read one at a time. */
    interface Elements extends Row {
        float get(int index);

        @Override
        default float dot(int row, int columns, float[] x) {
            float sum = 0;
            for (int i = 0; i < columns; i++) sum += get(row * columns + i) * x[i];
            return sum;
        }
    }

    record Halves(short[] bits) implements Elements {
        @Override
        public float get(int index) {
            return SmallFloats.fromFP16(bits[index]);
        }
    }

    record Brains(ByteBuffer bytes) implements Elements {
        @Override
        public float get(int index) {
            return Float.intBitsToFloat(bytes.getShort(2 * index) << 16);
        }
    }

    record ScaledRows(byte[] values, float[] scales) implements Row {
        @Override
        public float dot(int row, int columns, float[] x) {
            float sum = 0;
            for (int i = 0; i < columns; i++) sum += ((values[row * columns + i] & 0xff) - 128) * x[i];
            return sum * scales[row];
        }
    }

    record Groups(byte[] values, float[] scales) implements Elements {
        @Override
        public float get(int index) {
            return values[index] * scales[index / 64];
        }
    }

    record DividedBlocks(ByteBuffer bytes) implements Elements {
        @Override
        public float get(int index) {
            int block = index / 32 * 34;
            return SmallFloats.fromFP16(bytes.getShort(block)) * bytes.get(block + 2 + index % 32);
        }
    }

    record DividedNibbles(ByteBuffer bytes) implements Elements {
        @Override
        public float get(int index) {
            int block = index / 32 * 18;
            int within = index % 32;
            byte value;
            if (within < 16) {
                value = (byte) (bytes.get(block + 2 + within) & 15);
            } else {
                value = (byte) ((bytes.get(block + 2 + within - 16) >>> 4) & 15);
            }
            value -= 8;
            return value * SmallFloats.fromFP16(bytes.getShort(block));
        }
    }

    record PairedNibbles(byte[] pairs, float[] scales) implements Elements {
        @Override
        public float get(int index) {
            return ((pairs[index >> 1] >> (index & 1) * 4 & 15) - 8) * scales[index >> 5];
        }
    }

    record BufferBlocks(ByteBuffer bytes) implements Row {
        @Override
        public float dot(int row, int columns, float[] x) {
            int blocks = columns / 32;
            float sum = 0;
            for (int b = 0; b < blocks; b++) {
                int block = (row * blocks + b) * 34;
                float part = 0;
                for (int i = 0; i < 32; i++) part += bytes.get(block + 2 + i) * x[b * 32 + i];
                sum += part * SmallFloats.fromFP16(bytes.getShort(block));
            }
            return sum;
        }
    }

    /** The blocks start at {@code first}, which may be odd. */
    record ArrayBlocks(byte[] bytes, int first) implements Row {
        @Override
        public float dot(int row, int columns, float[] x) {
            int at = first + row * (columns / 32) * 34;
            float sum = 0;
            for (int column = 0; column < columns; column += 32, at += 34) {
                float scale = SmallFloats.fromFP16((short) (bytes[at] & 0xff | (bytes[at + 1] & 0x3f) << 8));
                float part = 0;
                for (int i = 0; i < 32; i++) part += bytes[at + 2 + i] * x[column + i];
                sum += scale * part;
            }
            return sum;
        }
    }

    record NibbleBlocks(ByteBuffer bytes) implements Row {
        @Override
        public float dot(int row, int columns, float[] x) {
            float sum = 0;
            for (int b = 0; b < columns / 32; b++) {
                int block = (row * (columns / 32) + b) * 18;
                float part = 0;
                for (int i = 0; i < 16; i++) {
                    int pair = bytes.get(block + 2 + i) & 0xff;
                    part += ((pair & 15) - 8) * x[b * 32 + i] + ((pair >> 4) - 8) * x[b * 32 + 16 + i];
                }
                sum += part * SmallFloats.fromFP16(bytes.getShort(block));
            }
            return sum;
        }
    }

    /** The vector is quantised too, and {@code x} has its scales. */
    record IntegerBlocks(byte[] values, float[] scales, byte[] vector) implements Row {
        @Override
        public float dot(int row, int columns, float[] x) {
            float sum = 0;
            for (int j = 0; j <= columns - 32; j += 32) {
                int part = 0;
                for (int k = 0; k < 32; k++) part += vector[j + k] * values[row * columns + j + k];
                sum += part * scales[(row * columns + j) / 32] * x[j / 32];
            }
            return sum;
        }
    }

    private Products() {}

    static float[] multiply(Row weights, int rows, int columns, float[] x) {
        float[] y = new float[rows];
        for (int row = 0; row < rows; row++) y[row] = weights.dot(row, columns, x);
        return y;
    }

    static Row named(String name, int count) {
        var random = new Random(count);
        float[] scales = new float[count / 32];
        for (int i = 0; i < scales.length; i++) scales[i] = random.nextFloat();
        return switch (name) {
            case "halves" -> {
                short[] bits = new short[count];
                blocks(count, 2, random).asShortBuffer().get(bits);
                yield new Halves(bits);
            }
            case "brains" -> new Brains(blocks(count, 2, random));
            case "scaled rows" -> new ScaledRows(bytes(count, random), scales);
            case "groups" -> new Groups(bytes(count, random), scales);
            case "divided blocks" -> new DividedBlocks(blocks(count / 32, 34, random));
            case "divided nibbles" -> new DividedNibbles(blocks(count / 32, 18, random));
            case "paired nibbles" -> new PairedNibbles(bytes(count / 2, random), scales);
            case "buffer blocks" -> new BufferBlocks(blocks(count / 32, 34, random));
            case "array blocks" -> new ArrayBlocks(bytes(count / 32 * 34 + 32, random), 5);
            case "nibble blocks" -> new NibbleBlocks(blocks(count / 32, 18, random));
            case "integer blocks" -> new IntegerBlocks(bytes(count, random), scales, bytes(count, random));
            default -> throw new IllegalArgumentException(name);
        };
    }

    private static byte[] bytes(int count, Random random) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }

    /** Each starts with a half of modest size, whose bits are also those of a BF16 number near one. */
    private static ByteBuffer blocks(int count, int size, Random random) {
        ByteBuffer blocks = ByteBuffer.allocateDirect(count * size).order(ByteOrder.LITTLE_ENDIAN);
        blocks.put(0, bytes(count * size, random));
        for (int at = 0; at < count * size; at += size) blocks.put(at + 1, (byte) (blocks.get(at + 1) & 0x80 | 0x3f));
        return blocks;
    }
}
