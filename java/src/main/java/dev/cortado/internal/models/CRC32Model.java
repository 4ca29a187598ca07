package dev.cortado.internal.models;

import java.util.stream.IntStream;

/** The checksum that the JDK has in C, a byte at a time. */
final class CRC32Model {
    private static final int[] REMAINDERS = new int[256];

    static {
        for (int octet = 0; octet < REMAINDERS.length; octet++) {
            int remainder = octet;
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                remainder = (remainder >>> 1) ^ (-(remainder & 1) & 0xEDB88320);
            }
            REMAINDERS[octet] = remainder;
        }
    }

    private CRC32Model() {}

    public static int update(int crc, int octet) {
        return ~((~crc >>> 8) ^ REMAINDERS[(~crc ^ octet) & 255]);
    }

    public static int updateBytes(int crc, byte[] bytes, int from, int length) {
        return IntStream.range(from, from + length).reduce(crc, (soFar, i) -> update(soFar, bytes[i]));
    }
}
