package dev.cortado.libraries;

import com.dynatrace.hash4j.consistent.ConsistentBucketHasher;
import com.dynatrace.hash4j.consistent.ConsistentHashing;
import com.dynatrace.hash4j.distinctcount.UltraLogLog;
import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import com.dynatrace.hash4j.random.PseudoRandomGeneratorProvider;
import dev.cortado.GpuException.Reason;
import org.apache.commons.codec.binary.Hex;
import org.apache.commons.codec.digest.Blake3;
import org.apache.commons.codec.digest.MurmurHash2;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.commons.codec.digest.PureJavaCrc32;
import org.apache.commons.codec.digest.XXHash32;
import org.junit.jupiter.api.Test;

/** Commons Codec and hash4j. */
class HashingTest extends LibraryTest {
    private static final int RECORD = 37;

    private final byte[] data = in.bytes(COUNT * RECORD);
    private final long[] keys = in.longs(COUNT);

    @Test
    void murmur3OfRecords() {
        same(() -> eachLong(keys.length, i -> MurmurHash3.hash32x86(data, i * RECORD, RECORD, 7)));
    }

    @Test
    void murmur3In128Bits() {
        same(() -> eachLong(keys.length, i -> MurmurHash3.hash128x64(data, i * RECORD, RECORD, 7)[1]));
    }

    @Test
    void murmur2OfRows() {
        byte[][] rows = new byte[COUNT][];
        for (int i = 0; i < COUNT; i++) rows[i] = in.bytes(i % 30);
        same(() -> eachLong(rows.length, i -> MurmurHash2.hash64(rows[i], rows[i].length)));
    }

    @Test
    void xxHash32() {
        same(() -> eachLong(keys.length, i -> {
            XXHash32 hash = new XXHash32(7);
            hash.update(data, i * RECORD, RECORD);
            return hash.getValue();
        }));
    }

    @Test
    void crc32() {
        same(() -> eachLong(keys.length, i -> {
            PureJavaCrc32 crc = new PureJavaCrc32();
            crc.update(data, i * RECORD, RECORD);
            return crc.getValue();
        }));
    }

    @Test
    void hexadecimal() {
        same(() -> Hex.encodeHex(data));
    }

    @Test
    void blake3() {
        same(() -> eachLong(64, i -> Blake3.initHash().update(data, i * RECORD, RECORD).doFinalize(8)[3]));
    }

    @Test
    void wyhashOfRecords() {
        Hasher64 hasher = Hashing.wyhashFinal4();
        same(() -> eachLong(keys.length, i -> hasher.hashBytesToLong(data, i * RECORD, RECORD)));
    }

    @Test
    void xxh3OfRecords() {
        Hasher64 hasher = Hashing.xxh3_64();
        same(() -> eachLong(keys.length, i -> hasher.hashBytesToLong(data, i * RECORD, RECORD)));
    }

    @Test
    void komihashOfAStream() {
        Hasher64 hasher = Hashing.komihash5_0();
        same(() -> eachLong(keys.length, i -> hasher.hashStream().putLong(keys[i]).putInt(i).getAsLong()));
    }

    @Test
    void farmHashOfWords() {
        Hasher64 hasher = Hashing.farmHashNa();
        String[] words = new String[COUNT];
        for (int i = 0; i < COUNT; i++) words[i] = Long.toString(keys[i], 36);
        same(() -> eachLong(words.length, i -> hasher.hashCharsToLong(words[i])));
    }

    @Test
    void consistentBuckets() {
        ConsistentBucketHasher hasher = ConsistentHashing.jumpHash(PseudoRandomGeneratorProvider.splitMix64_V1());
        same(() -> eachLong(keys.length, i -> hasher.getBucket(keys[i], 100)));
    }

    @Test
    void aDistinctCountIsRefusedAsSequential() {
        refused(Reason.LOOP_DEPENDENCE, () -> {
            UltraLogLog sketch = UltraLogLog.create(6);
            for (long key : keys) sketch.add(key);
            return sketch.getState();
        });
    }
}
