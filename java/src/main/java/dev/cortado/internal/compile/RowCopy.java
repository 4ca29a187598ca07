package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Copies between rows and a staged chunk of their flat form, on several threads. A long row goes straight to or from
 * the chunk. Short ones go in batches, through an array that stays in the cache.
 */
final class RowCopy {
    private static final int BATCH_BYTES = 8 << 10;

    /** A native call costs about as much as copying this much twice. */
    private static final int LONG_ROW_BYTES = 2 << 10;

    /** The collector may have to wait for a native call. */
    private static final int MOST_BYTES_A_CALL = 1 << 20;

    /** Waking a thread takes about as long as copying this much. */
    private static final int LEAST_SHARED_BYTES = 128 << 10;

    /** The bits that one unaligned load of a word of the mask is sure to give. */
    private static final int BITS_A_LOAD = 56;

    private final PackedArray packed;
    private final @Nullable Object[] rows;
    private final Primitive elements;
    private final ByteBuffer staged;

    /** The index in the flat form of the chunk's first element. */
    private final int first;

    private final Mode mode;

    /** Has a bit for each element that is to be stored, unless all are. */
    private final @Nullable ByteBuffer mask;

    private final int firstBit;

    enum Mode {
        PACK,
        PACK_PAST_CACHES,
        UNPACK
    }

    RowCopy(PackedArray packed, long offset, ByteBuffer staged, Mode mode, @Nullable ByteBuffer mask, int firstBit) {
        this.packed = packed;
        this.staged = staged;
        this.mode = mode;
        this.mask = mask == null ? null : mask.order(ByteOrder.LITTLE_ENDIAN);
        this.firstBit = firstBit;
        rows = packed.rows();
        elements = Primitive.ofArray(packed.arrayType());
        if ((offset | staged.capacity()) % elements.bytes() != 0) {
            throw new IllegalArgumentException("a copy of rows would split an element");
        }
        first = (int) (offset / elements.bytes());
    }

    /** No thread has the chunk once this has returned or thrown. */
    void run() {
        int count = staged.capacity() / elements.bytes();
        Chunks.run(count, LEAST_SHARED_BYTES / elements.bytes(), (from, until) -> copy(first + from, first + until));
    }

    private void copy(int from, int until) {
        int longRow = LONG_ROW_BYTES / elements.bytes();
        Object batch = null;
        int row = rowAt(from);
        for (int at = from, end; at < until; at = end) {
            row = rowAt(at, row);
            end = Math.min(packed.start(row + 1), until);
            if (end - at >= longRow || end == until) {
                end = at + Math.min(end - at, MOST_BYTES_A_CALL / elements.bytes());
                transfer(Objects.requireNonNull(rows[row]), at - packed.start(row), at, end, mask);
                continue;
            }
            batch = batch == null ? elements.newArray(Math.min(BATCH_BYTES / elements.bytes(), until - at)) : batch;
            end = at + Math.min(until - at, Array.getLength(batch));
            if (mode == Mode.UNPACK) {
                transfer(batch, 0, at, end, null);
                row = scatterChanged(batch, at, end, row);
            } else {
                row = gather(batch, at, end, row);
                transfer(batch, 0, at, end, null);
            }
        }
    }

    /** Copies between the chunk's elements from {@code from} up to {@code until}, and an array from an index on. */
    private void transfer(Object array, int index, int from, int until, @Nullable ByteBuffer only) {
        if (mode == Mode.UNPACK) {
            store(array, index, staged, from - first, until - from, only, firstBit + from - first);
        } else {
            stage(array, index, staged, from - first, until - from, mode == Mode.PACK_PAST_CACHES);
        }
    }

    /** Here and below, {@code row} is not past the one that has the first element, and the result likewise the next. */
    private int gather(Object batch, int from, int until, int row) {
        for (int at = from, start = packed.start(row); ; row++) {
            int next = packed.start(row + 1);
            int end = Math.min(next, until);
            if (end > at) {
                move(rows[row], at - start, batch, at - from, end - at);
                at = end;
            }
            if (at == until) {
                return row;
            }
            start = next;
        }
    }

    private int scatterChanged(Object batch, int from, int until, int row) {
        if (mask == null) {
            return scatter(batch, from, from, until, row);
        }
        for (int at = nextWith(1, mask, from, until), end; at < until; at = nextWith(1, mask, end, until)) {
            end = nextWith(0, mask, at, until);
            row = scatter(batch, from, at, end, row);
        }
        return row;
    }

    private int scatter(Object batch, int batchStart, int from, int until, int row) {
        for (int at = from, start = packed.start(row); ; row++) {
            int next = packed.start(row + 1);
            int end = Math.min(next, until);
            if (end > at) {
                move(batch, at - batchStart, rows[row], at - start, end - at);
                at = end;
            }
            if (at == until) {
                return row;
            }
            start = next;
        }
    }

    private static void move(@Nullable Object from, int fromIndex, @Nullable Object to, int toIndex, int count) {
        System.arraycopy(from, fromIndex, to, toIndex, count);
    }

    /** Returns the first element from {@code from} on that has this bit in the mask, or else {@code until}. */
    private int nextWith(int bit, ByteBuffer bits, int from, int until) {
        for (long at = from; at < until; at += BITS_A_LOAD) {
            int position = firstBit + (int) at - first;
            int skipped = Long.numberOfTrailingZeros((bits.getLong(position >>> 3) ^ (bit - 1)) >>> (position & 7));
            if (skipped < BITS_A_LOAD) {
                return (int) Math.min(at + skipped, until);
            }
        }
        return until;
    }

    /** Returns the row that has an element. */
    private int rowAt(int element) {
        int low = 0;
        for (int high = rows.length - 1; low < high; ) {
            int middle = (low + high + 1) >>> 1;
            if (packed.start(middle) <= element) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    private int rowAt(int element, int notBefore) {
        int row = notBefore;
        while (packed.start(row + 1) <= element) {
            row++;
        }
        return row;
    }

    private static native void stage(Object from, int index, ByteBuffer staged, int at, int count, boolean streams);

    private static native void store(
            Object to, int index, ByteBuffer staged, int at, int count, @Nullable ByteBuffer mask, int firstBit);
}
