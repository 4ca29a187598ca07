package dev.cortado.examples.chat;

import dev.cortado.SmallFloats;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.ShortBuffer;
import java.util.stream.IntStream;

/** Weights row by row, in the form in which they are stored. */
public sealed interface Matrix {
    float get(int index);

    /** Returns the product of a row of {@code columns} weights with as many elements of {@code x}. */
    default float dot(int row, int columns, float[] x, int start) {
        float sum = 0;
        for (int i = 0; i < columns; i++) {
            sum += get(row * columns + i) * x[start + i];
        }
        return sum;
    }

    /** Single precision. */
    record Fp32(FloatBuffer values) implements Matrix {
        @Override
        public float get(int index) {
            return values.get(index);
        }
    }

    /** Half precision. {@code Float.float16ToFloat} does the same from JDK 20 on. */
    record Fp16(ShortBuffer values) implements Matrix {
        @Override
        public float get(int index) {
            return SmallFloats.fromFP16(values.get(index));
        }
    }

    /** The upper halves of floats. */
    record Bf16(ShortBuffer values) implements Matrix {
        @Override
        public float get(int index) {
            return Float.intBitsToFloat(values.get(index) << 16);
        }
    }

    /** Blocks of 34 bytes: a scale in half precision, and 32 signed bytes. A row is a whole number of blocks. */
    record Blocks(ByteBuffer bytes) implements Matrix {
        static final int SIZE = 32;
        private static final int BYTES = SIZE + Short.BYTES;

        /** Rounds {@code count} weights, scaling each block so that its largest is 127. */
        static Blocks of(Matrix weights, int count) {
            ByteBuffer bytes = ByteBuffer.allocateDirect(count / SIZE * BYTES).order(ByteOrder.LITTLE_ENDIAN);
            IntStream.range(0, count / SIZE).parallel().forEach(block -> {
                float largest = 0;
                for (int i = 0; i < SIZE; i++) {
                    largest = Math.max(largest, Math.abs(weights.get(block * SIZE + i)));
                }
                float factor = largest == 0 ? 0 : Byte.MAX_VALUE / largest;
                bytes.putShort(block * BYTES, SmallFloats.toFP16(largest / Byte.MAX_VALUE));
                for (int i = 0; i < SIZE; i++) {
                    int rounded = Math.round(weights.get(block * SIZE + i) * factor);
                    bytes.put(block * BYTES + Short.BYTES + i, (byte) rounded);
                }
            });
            return new Blocks(bytes);
        }

        @Override
        public float get(int index) {
            int block = index / SIZE * BYTES;
            return SmallFloats.fromFP16(bytes.getShort(block)) * bytes.get(block + Short.BYTES + index % SIZE);
        }

        @Override
        public float dot(int row, int columns, float[] x, int start) {
            int blocks = columns / SIZE;
            float sum = 0;
            for (int b = 0; b < blocks; b++) {
                int block = (row * blocks + b) * BYTES;
                float part = 0;
                for (int i = 0; i < SIZE; i++) {
                    part += bytes.get(block + Short.BYTES + i) * x[start + b * SIZE + i];
                }
                sum += part * SmallFloats.fromFP16(bytes.getShort(block));
            }
            return sum;
        }
    }
}
