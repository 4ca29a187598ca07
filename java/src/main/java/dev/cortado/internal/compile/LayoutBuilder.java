package dev.cortado.internal.compile;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Divides what some roots reach into device arrays, in the forms that calls will ask for.
 *
 * <p>Each primitive array has one place in the whole process: alone, or as a row of the first array of arrays or table
 * that has it. So what is kept already is shared, and not laid out again.
 */
public final class LayoutBuilder {
    private static final ThreadLocal<@Nullable Set<KeptData>> REPLACED = new ThreadLocal<>();

    private final Layout layout = new Layout();

    private LayoutBuilder(List<Reach.Found> roots) {
        Set<Object> entered = Collections.newSetFromMap(new IdentityHashMap<>());
        Reach reach = new Reach(object -> false, list -> false).add(roots);
        // A list that no table can hold is searched like any other object, and may lead to more.
        while (!addTable(reach.longLists, roots, entered)) {
            reach = new Reach(object -> false, entered::contains).add(roots);
        }
        Reach rest = new Reach(object -> false, list -> !isInTable(list));
        if (layout.table != null) {
            rest.add(layout.table.unopenedObjects());
        }
        for (Reach found : List.of(reach, rest)) {
            found.arraysOfArrays.forEach(this::addArrayOfArrays);
        }
        for (Reach found : List.of(reach, rest)) {
            found.arrays.forEach(this::addArray);
        }
        reach.offHeap.addAll(rest.offHeap);
        addSpans(reach.offHeap);
    }

    /** Lays out what the application's roots reach. Throws what the JDK would for an arena that cannot be used. */
    public static Layout of(List<?> roots) {
        IntFunction<Reach.Found> root = at -> Reach.Found.root(roots.get(at), at);
        return inPlaceOf(Set.of(), IntStream.range(0, roots.size()).mapToObj(root).toList());
    }

    /** Lays out afresh what is lent to this thread. */
    public static Layout again(KeptData data) {
        return inPlaceOf(Set.of(data), data.roots);
    }

    /** Lays out as one array of arrays some that are lent to this thread. */
    public static Layout joining(MirrorUse.Group group) {
        return inPlaceOf(group.members(), List.of(new Reach.Found(group.rows().clone(), null, group.path())));
    }

    private static Layout inPlaceOf(Set<KeptData> old, List<Reach.Found> roots) {
        REPLACED.set(old);
        try {
            return new LayoutBuilder(roots).layout;
        } finally {
            REPLACED.remove();
        }
    }

    /** Returns whether this thread is making a layout that must not give lent data a second place. */
    static boolean leavesAsItIs(KeptData lent) {
        Set<KeptData> replaced = REPLACED.get();
        return replaced != null && !replaced.contains(lent);
    }

    private boolean isInTable(Object list) {
        return (layout.table != null && layout.table.startsFrom(list)) || Mirrors.tableOf(list) != null;
    }

    /** Returns false if it has added to {@code entered} instead. */
    private boolean addTable(List<Reach.Found> lists, List<Reach.Found> roots, Set<Object> entered) {
        List<Reach.Found> fresh = new ArrayList<>();
        for (Reach.Found list : lists) {
            Layout other = Mirrors.tableOf(list.value());
            if (other == null) {
                fresh.add(list);
            } else {
                layout.shared.add(requireNonNull(other.tableData));
            }
        }
        // The longest comes first, so that it has consecutive rows even if another is a selection from it.
        fresh.sort(Comparator.comparing(list -> -requireNonNull(Reach.Elements.of(list.value())).count()));
        try {
            if (!fresh.isEmpty()) {
                addMirrors(new KeptTable(fresh, roots));
            }
            return true;
        } catch (LinkFailure mixed) {
            List<Reach.Found> unfit = fresh.stream().filter(list -> !fitsATable(list)).toList();
            (unfit.isEmpty() ? fresh : unfit).forEach(list -> entered.add(list.value()));
            return false;
        }
    }

    private static boolean fitsATable(Reach.Found list) {
        try {
            return !new KeptTable(List.of(list), List.of()).lists.isEmpty();
        } catch (LinkFailure mixed) {
            return false;
        }
    }

    private void addMirrors(KeptTable kept) {
        List<Reach.Found> roots = new ArrayList<>(kept.lists);
        roots.addAll(kept.outsiders);
        KeptData data = new KeptData(kept.toString(), roots, kept::hasItsShape);
        layout.own.add(data);
        layout.table = kept;
        layout.tableData = data;
        for (Property number : kept.numbers) {
            Column column = kept.table.emptyColumn(number);
            if (column.length() == 0) {
                // Its class is reached only through a field that is not followed after all.
                continue;
            }
            Mirror mirror = new Mirror(data, kept.nameOf(number), column, column.elements(), column.length());
            data.mirrors.add(mirror);
            kept.columns.put(number, column.on(mirror.whole()));
        }
        kept.table.forEachReferences((link, references) -> {
            String name = link == null ? kept.toString() : kept.nameOf(link);
            references.freeze().forEach(array -> addArray(data, name, array));
            if (references.targets().areRows()) {
                addRows(data, name, Rows.of(references.arrays(), 2));
            }
        });
    }

    private void addArrayOfArrays(Reach.Found found) {
        if (layout.rowsBySource.containsKey(found.value())) {
            return;
        }
        Rows rows = Rows.of((Object[]) found.value(), Primitive.rank(found.value().getClass()));
        KeptData data = new KeptData(found.name(), List.of(found.detached()), rows::isCurrent);
        addRows(data, found.name(), rows);
        if (!data.mirrors.isEmpty()) {
            layout.own.add(data);
        }
    }

    private void addRows(KeptData data, String name, Rows rows) {
        if (rows.fitsOneArray() && addWhole(data, name, rows)) {
            return;
        }
        // Some rows are kept already or come twice, or there are too many elements: the rest go in as few as hold them.
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        List<Object> batch = new ArrayList<>();
        long length = 0;
        for (Object row : rows.rows()) {
            if (row != null && Array.getLength(row) > 0 && !isKept(row) && seen.add(row)) {
                length += Array.getLength(row);
                if (length > Rows.MAX_LENGTH) {
                    addBatch(data, name, batch);
                    length = Array.getLength(row);
                }
                batch.add(row);
            }
        }
        addBatch(data, name, batch);
    }

    private void addBatch(KeptData data, String name, List<Object> batch) {
        if (!batch.isEmpty()) {
            addWhole(data, name, Rows.of(batch.toArray((Object[]) Array.newInstance(batch.get(0).getClass(), 0)), 2));
            batch.clear();
        }
    }

    /** Returns false, and does nothing, if a row has a place already. An empty row has nothing to keep. */
    private boolean addWhole(KeptData data, String name, Rows rows) {
        @Nullable Object[] filled = rows.rows().clone();
        Arrays.setAll(filled, at -> rows.start(at) == rows.start(at + 1) ? null : filled[at]);
        if (Mirrors.mayHold(rows.arrayType()) && Arrays.stream(filled).anyMatch(row -> Mirrors.find(row) != null)) {
            return false;
        }
        int first = layout.arrays.size();
        Class<?>[] types = {rows.arrayType()};
        if (rows.length() == 0 || !layout.arrays.addAll(filled, filled.length, types)) {
            return false;
        }
        layout.addMirror(data, name, rows, first);
        layout.rowsBySource.put(rows.source(), rows);
        if (!rows.isRectangular() && Primitive.rank(rows.source().getClass()) == 2) {
            addArray(data, name, rows.starts());
            addArray(data, name, rows.lengths());
        }
        return true;
    }

    private void addArray(Reach.Found found) {
        if (Array.getLength(found.value()) > 0 && !isKept(found.value())) {
            KeptData data = new KeptData(found.name(), List.of(found.detached()), () -> true);
            addArray(data, found.name(), found.value());
            layout.own.add(data);
        }
    }

    private void addArray(KeptData data, String name, Object array) {
        if (Array.getLength(array) > 0) {
            layout.addMirror(data, name, array, layout.arrays.add(array));
        }
    }

    private boolean isKept(Object array) {
        Layout.Row elsewhere = Mirrors.find(array);
        if (elsewhere != null) {
            layout.shared.add(elsewhere.mirror().data);
        }
        return elsewhere != null || layout.find(array) != null;
    }

    /** Spans that overlap become one. Of a span that is kept in part, only the rest is added. */
    private void addSpans(List<Reach.Found> found) {
        List<Map.Entry<OffHeap, Reach.Found>> all = new ArrayList<>();
        for (Reach.Found it : found) {
            all.add(Map.entry(it.span(), it));
        }
        all.removeIf(it -> it.getKey().bytes() == 0);
        all.sort(Comparator.comparing(it -> it.getKey().address()));
        for (int at = 0; at < all.size(); ) {
            Reach.Found first = all.get(at).getValue();
            OffHeap span = all.get(at++).getKey();
            while (at < all.size() && span.overlaps(all.get(at).getKey())) {
                span = span.join(all.get(at++).getKey());
            }
            long from = span.address();
            for (Mirror other : Mirrors.overlapping(span)) {
                layout.shared.add(other.data);
                addSpan(first, span, from, ((OffHeap) other.twin).address());
                from = ((OffHeap) other.twin).end();
            }
            addSpan(first, span, from, span.end());
        }
    }

    private void addSpan(Reach.Found found, OffHeap span, long from, long until) {
        if (from < until) {
            KeptData data = new KeptData(found.name(), List.of(), () -> true);
            OffHeap part = span.slice(from - span.address(), until - from);
            data.mirrors.add(new Mirror(data, found.name(), part, Primitive.BYTE, part.bytes()));
            layout.spans.addAll(data.mirrors);
            layout.own.add(data);
        }
    }
}
