package dev.cortado.internal.compile;

import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** One device array of some {@link KeptData}, and its twin: a primitive array, rows, off-heap memory or a column. */
public final class Mirror {
    /** Changes on the heap are looked for section by section, so that using a part costs little more than the part. */
    private static final int MOST_SECTIONS = 256;
    private static final long SECTION_BYTES = 64 << 20;

    public final KeptData data;
    public final Primitive elements;
    public final long bytes;

    final Object twin;

    private final String name;

    /** The runtime's side of it, set before any call can find the mirror. */
    private volatile @Nullable Object copy;

    /**
     * A range of a mirror's bytes.
     *
     * @param original what a call would have passed if this were not kept
     */
    public record Part(Mirror mirror, long offset, long bytes, Object original) implements Resident {
        public boolean isWhole() {
            return bytes == mirror.bytes;
        }

        @Override
        public Class<?> arrayType() {
            return mirror.elements.arrayType();
        }

        @Override
        public Placement placement() {
            Object identity = isWhole() ? mirror : PackedArray.sourceOf(original);
            return new Placement(identity, bytes / mirror.elements.bytes(), false);
        }
    }

    Mirror(KeptData data, String name, Object twin, Primitive elements, long length) {
        this.data = data;
        this.name = name;
        this.twin = twin;
        this.elements = elements;
        bytes = length * elements.bytes();
    }

    public void attach(Object onDevice) {
        copy = onDevice;
    }

    public @Nullable Object copy() {
        return copy;
    }

    public Part whole() {
        return new Part(this, 0, bytes, twin);
    }

    /** Returns what holds the twin's present values, as a copy takes it. For a column that is a new array. */
    public Object onHost() {
        return twin instanceof Column column ? column.gathered() : twin;
    }

    /** Takes back what {@link #onHost} gave, once it has been downloaded into. */
    public void store(Object downloaded) {
        if (twin instanceof Column column) {
            column.scatter(downloaded);
        }
    }

    /** Returns the byte at which each section starts, and then the size. */
    public long[] sections() {
        if (twin instanceof Rows rows) {
            long count = rows.rows().length;
            int sections = (int) Math.min(count, MOST_SECTIONS);
            return IntStream.rangeClosed(0, sections)
                    .mapToLong(at -> offsetOfRow((int) (count * at / Math.max(sections, 1))))
                    .toArray();
        }
        LongStream starts = LongStream.iterate(0, at -> at < bytes, at -> at + SECTION_BYTES);
        return LongStream.concat(starts, LongStream.of(bytes)).toArray();
    }

    long offsetOfRow(int row) {
        return twin instanceof Rows rows ? (long) rows.start(row) * elements.bytes() : row * bytes;
    }

    /** Returns what the application would call it, such as {@code the float[64] at State.x}. */
    @Override
    public String toString() {
        return name;
    }
}
