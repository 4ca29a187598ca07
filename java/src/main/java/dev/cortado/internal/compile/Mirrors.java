package dev.cortado.internal.compile;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that is kept on devices, by any executor. A look-up takes no lock, and passes over what has been released or is
 * lent to the calling thread.
 */
public final class Mirrors {
    private static final AtomicInteger VERSION = new AtomicInteger();
    private static volatile List<Layout> layouts = List.of();
    private static volatile KeptSpans spans = new KeptSpans(List.of());

    private Mirrors() {}

    public static synchronized void publish(Layout layout) {
        if (!layout.own.isEmpty()) {
            layouts = Stream.concat(layouts.stream(), Stream.of(layout)).toList();
            spans = new KeptSpans(layouts);
            noteChange();
        }
    }

    public static synchronized void removeReleased() {
        layouts = layouts.stream().filter(layout -> !layout.own.stream().allMatch(KeptData::isReleased)).toList();
        spans = new KeptSpans(layouts);
        noteChange();
    }

    static void noteChange() {
        VERSION.incrementAndGet();
    }

    /** Changes whenever a look-up may give another answer. */
    public static int version() {
        return VERSION.get();
    }

    public static boolean isEmpty() {
        return layouts.isEmpty();
    }

    /** Includes what is lent to this thread. */
    public static List<KeptData> all() {
        return layouts.stream().flatMap(layout -> layout.own.stream()).filter(data -> !data.isReleased()).toList();
    }

    static boolean mayHold(Class<?> arrayType) {
        return layouts.stream().anyMatch(layout -> layout.mayHold(arrayType));
    }

    static Layout.@Nullable Row find(@Nullable Object array) {
        for (Layout layout : layouts) {
            Layout.Row row = array == null ? null : layout.find(array);
            if (row != null && row.mirror().data.isKeptHere()) {
                return row;
            }
        }
        return null;
    }

    /** Returns the rows of an array of arrays as they were when it was kept, if it is. */
    static @Nullable Rows rowsOf(Object source) {
        for (Layout layout : layouts) {
            Rows rows = layout.rowsOf(source);
            Layout.Row row = rows == null ? null : layout.find(requireNonNull(rows.rows()[firstFilled(rows)]));
            if (row != null && row.mirror().data.isKeptHere()) {
                return rows;
            }
        }
        return null;
    }

    /** Returns the number of the first row that has an element, or the number of rows. */
    static int firstFilled(Rows rows) {
        int at = 0;
        while (at < rows.rows().length && (rows.rows()[at] == null || Array.getLength(rows.rows()[at]) == 0)) {
            at++;
        }
        return at;
    }

    /** Returns the kept spans that share a byte with {@code span}, in order. */
    static List<Mirror> overlapping(OffHeap span) {
        return spans.overlapping(span);
    }

    /** Returns a span with the bytes of the kept one that holds {@code span}, or else {@code span} itself. */
    static OffHeap containing(OffHeap span) {
        return spans.containing(span);
    }

    /** Returns those that have a table. */
    static List<Layout> withTables() {
        List<Layout> found = new ArrayList<>(0);
        for (Layout layout : layouts) {
            if (layout.tableData != null && layout.tableData.isKeptHere()) {
                found.add(layout);
            }
        }
        return found;
    }

    static List<KeptTable> tables() {
        return withTables().stream().map(layout -> requireNonNull(layout.table)).toList();
    }

    /** Returns the layout whose table starts from a long array or list. */
    static @Nullable Layout tableOf(Object list) {
        return withTables().stream().filter(it -> requireNonNull(it.table).startsFrom(list)).findFirst().orElse(null);
    }

    /** Returns a kept table that has all the objects of a plan, and follows all its fields. */
    static @Nullable KeptTable tableFor(ObjectTable.Plan plan) {
        for (Layout layout : withTables()) {
            if (requireNonNull(layout.table).table.covers(plan)) {
                return layout.table;
            }
        }
        return null;
    }
}
