package dev.cortado.internal.compile;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How one call meets what is kept. Most arguments are a mirror or a range of one, and are replaced by that. The call
 * can use the rest only on the heap, and the runtime has to put the current values there before it is made again.
 */
public final class MirrorUse {
    /** The device arrays that the call uses. */
    public final Set<Mirror> onDevice = new LinkedHashSet<>();

    /** The columns of which it has read fields on the heap. */
    public final Set<Mirror> readOnHeap = new LinkedHashSet<>();

    /** What it writes on the heap, or takes in another form than the device has. */
    public final Set<KeptData> neededOnHeap = new LinkedHashSet<>();

    /** Those of them that it may write. */
    public final Set<KeptData> writtenOnHeap = new LinkedHashSet<>();

    private @Nullable Group group;
    private boolean usesRanges;

    /** Arrays and matrices that are kept apart, and that a call takes as the rows of one. */
    @SuppressWarnings("ArrayRecordComponent")
    public record Group(@Nullable Object[] rows, Set<KeptData> members, String path) {}

    /** Replaces the kept arguments in {@code arrays}. */
    void bindArrays(Program program, @Nullable Object[] arrays) {
        for (int at = 0; at < arrays.length; at++) {
            Object argument = arrays[at];
            Mirror.Part part = argument instanceof Mirror.Part column ? column : null;
            if (argument instanceof Rows rows) {
                part = partFor(rows, program.mayWrite(at));
            } else if (argument instanceof OffHeap span) {
                part = partFor(span, program.mayWrite(at));
            } else if (argument != null && argument.getClass().isArray()) {
                part = partFor(argument);
            }
            if (part != null) {
                arrays[at] = part;
                onDevice.add(part.mirror());
                usesRanges |= !part.isWhole();
            }
        }
    }

    private void needsOnHeap(KeptData data, boolean isWritten) {
        neededOnHeap.add(data);
        if (isWritten) {
            writtenOnHeap.add(data);
        }
    }

    /** Returns whether an argument is less than the whole of its mirror. */
    boolean usesRanges() {
        return usesRanges;
    }

    /** Returns what would stay on the device for later calls too, if it were laid out as one. */
    public @Nullable Group group() {
        return group;
    }

    static Mirror.@Nullable Part partFor(Object array) {
        Layout.Row row = Mirrors.find(array);
        return row == null ? null : rowsOf(row.mirror(), row.index(), 1, array);
    }

    static Mirror.Part rowsOf(Mirror mirror, int first, int count, Object original) {
        long offset = mirror.offsetOfRow(first);
        return new Mirror.Part(mirror, offset, mirror.offsetOfRow(first + count) - offset, original);
    }

    private Mirror.@Nullable Part partFor(OffHeap span, boolean isWritten) {
        List<Mirror> mirrors = Mirrors.overlapping(span);
        if (mirrors.size() == 1 && mirrors.get(0).twin instanceof OffHeap kept) {
            if (kept.contains(span) && !(isWritten && kept.isReadOnly())) {
                return new Mirror.Part(mirrors.get(0), span.address() - kept.address(), span.bytes(), span);
            }
        }
        mirrors.forEach(mirror -> needsOnHeap(mirror.data, isWritten));
        return null;
    }

    private Mirror.@Nullable Part partFor(Rows rows, boolean isWritten) {
        if (!Mirrors.mayHold(rows.arrayType())) {
            return null;
        }
        Mirror.Part part = consecutive(rows);
        if (part != null) {
            return part;
        }
        Set<KeptData> members = new LinkedHashSet<>();
        Set<Layout.Row> places = new HashSet<>();
        boolean isEachKeptOnce = true;
        for (Object row : rows.rows()) {
            Layout.Row place = Mirrors.find(row);
            if (place != null) {
                members.add(place.mirror().data);
            }
            isEachKeptOnce &= place == null ? row == null || Array.getLength(row) == 0 : places.add(place);
        }
        members.forEach(data -> needsOnHeap(data, isWritten));
        if (isEachKeptOnce && !members.isEmpty() && areAllOf(members, rows)) {
            group = new Group(rows.rows(), members, members.iterator().next().roots.get(0).path() + " and others");
        }
        return null;
    }

    /** Returns whether some distinct rows are all that their data has, and more than another order of one matrix. */
    private static boolean areAllOf(Set<KeptData> members, Rows rows) {
        long bytes = 0;
        for (KeptData data : members) {
            Mirror first = data.mirrors.get(0);
            boolean isTable = Mirrors.withTables().stream().anyMatch(layout -> data.equals(layout.tableData));
            boolean isSplit = data.mirrors.stream().skip(1).anyMatch(it -> it.twin instanceof Rows);
            if (isTable || isSplit || (first.twin instanceof Rows && members.size() == 1)) {
                return false;
            }
            bytes += first.bytes;
        }
        return bytes == PackedArray.bytesOf(rows);
    }

    /** Returns the range of one mirror that has just these rows in this order, if there is one. */
    @SuppressWarnings("ReferenceEquality")
    static Mirror.@Nullable Part consecutive(Rows rows) {
        @Nullable Object[] wanted = rows.rows();
        int filled = Mirrors.firstFilled(rows);
        Layout.Row start = filled < wanted.length ? Mirrors.find(wanted[filled]) : null;
        if (start == null) {
            return null;
        }
        Object twin = start.mirror().twin;
        @Nullable Object[] kept = twin instanceof Rows it ? it.rows() : new Object[] {twin};
        int first = start.index() - filled;
        int end = first + wanted.length;
        boolean isThere = twin == rows
                || (first >= 0 && end <= kept.length && Arrays.equals(kept, first, end, wanted, 0, wanted.length));
        return isThere ? rowsOf(start.mirror(), first, wanted.length, rows) : null;
    }

    /** Finds the kept fields and references that a call uses other than through a mirror. */
    void bindPlaces(Call call) {
        // Rows that are swapped or replaced change places on the heap.
        for (int input : call.program().rearrangedInputs()) {
            Object[] rows = (Object[]) requireNonNull(call.values()[input]);
            for (Object row : Rows.of(rows, Primitive.rank(rows.getClass())).rows()) {
                Layout.Row kept = Mirrors.find(row);
                if (kept != null) {
                    needsOnHeap(kept.mirror().data, true);
                }
            }
        }
        List<Layout> tables = Mirrors.withTables();
        List<Place> read = tables.isEmpty() ? List.of() : call.readPlaces();
        List<Place> written = tables.isEmpty() ? List.of() : call.writtenPlaces();
        for (Layout layout : tables) {
            KeptTable kept = requireNonNull(layout.table);
            for (Place place : read) {
                Mirror column = columnOf(kept, place);
                if (column != null && isIn(kept, place, call)) {
                    readOnHeap.add(column);
                }
            }
            for (Place place : written) {
                FieldAccess field = place.field();
                boolean isKept = field == null || columnOf(kept, place) != null || kept.table.follows(field);
                if (isKept && isIn(kept, place, call)) {
                    needsOnHeap(requireNonNull(layout.tableData), true);
                }
            }
        }
    }

    /** Returns the array of the objects in a call's table, which identifies that table. */
    private static @Nullable Object[] tabledObjects(Call call) {
        for (Object value : call.values()) {
            if (value instanceof References references) {
                return references.table().objects();
            } else if (value instanceof Column column) {
                return column.objects();
            }
        }
        return new Object[0];
    }

    /** A field that can change is kept in one table at most, so a call that uses its mirror meets no other. */
    @SuppressWarnings("ReferenceEquality")
    private boolean isIn(KeptTable kept, Place place, Call call) {
        Object object = place.object();
        if (object != null) {
            return kept.startsFrom(object) || kept.table.find(object) >= 0;
        }
        for (Mirror mirror : onDevice) {
            if (mirror.twin instanceof Column column && column.isOf(place.field())) {
                return false;
            }
        }
        @Nullable Object[] own = tabledObjects(call);
        // Two lists that share only objects of other classes, such as an enum's constants, do not meet in this field.
        FieldAccess field = place.field();
        Class<?> owner = field == null ? Object[].class : field.owner();
        return own == kept.table.numbering().objects()
                || Arrays.stream(own).anyMatch(it -> it != null && owner.isInstance(it) && kept.table.find(it) >= 0);
    }

    private static @Nullable Mirror columnOf(KeptTable kept, Place place) {
        FieldAccess field = place.field();
        Column column = field == null ? null : kept.columns.get(Property.of(field));
        return column == null ? null : column.mirror();
    }
}
