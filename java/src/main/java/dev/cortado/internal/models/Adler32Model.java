package dev.cortado.internal.models;

import java.util.stream.IntStream;

/** The checksum that the JDK has in C, a byte at a time. */
final class Adler32Model {
    private Adler32Model() {}

    public static int update(int adler, int octet) {
        int sum = ((adler & 0xffff) + (octet & 255)) % 65521;
        return ((adler >>> 16) + sum) % 65521 << 16 | sum;
    }

    public static int updateBytes(int adler, byte[] bytes, int from, int length) {
        return IntStream.range(from, from + length).reduce(adler, (soFar, i) -> update(soFar, bytes[i]));
    }
}
