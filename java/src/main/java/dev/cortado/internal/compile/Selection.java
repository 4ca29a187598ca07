package dev.cortado.internal.compile;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Some of what is kept, as ranges of mirrors. */
public final class Selection {
    private final Map<Mirror, List<Range>> ranges = new LinkedHashMap<>();
    private final Set<KeptData> data = new LinkedHashSet<>();
    private boolean hasFoundData;

    /** Of bytes. */
    public record Range(long start, long end) {
        public long bytes() {
            return end - start;
        }
    }

    private Selection() {}

    public static Selection of(Collection<KeptData> whole) {
        Selection selection = new Selection();
        whole.forEach(selection::add);
        return selection;
    }

    public static Selection ofMirrors(Collection<Mirror> mirrors) {
        Selection selection = new Selection();
        mirrors.forEach(mirror -> selection.add(mirror.whole()));
        return selection;
    }

    /** Returns what some objects are or lead to. Null stands for nothing. */
    public static Selection reachedFrom(List<?> objects) {
        Selection selection = new Selection();
        List<Reach.Found> roots = objects.stream().filter(Objects::nonNull).map(it -> Reach.Found.root(it, 0)).toList();
        // Looking at each object of a list is slow, and is spared where all of a table is meant.
        Reach reach = new Reach(object -> false, list -> Mirrors.tableOf(list) == null).add(roots);
        List<Reach.Found> more = new ArrayList<>();
        for (Layout layout : Mirrors.withTables()) {
            KeptTable kept = requireNonNull(layout.table);
            List<Reach.Found> lists = reach.longLists.stream().filter(it -> kept.startsFrom(it.value())).toList();
            if (lists.size() >= kept.lists.size()) {
                selection.add(requireNonNull(layout.tableData));
                more.addAll(kept.unopenedObjects());
                more.addAll(kept.outsiders);
            } else {
                more.addAll(lists);
            }
        }
        selection.add(reach);
        selection.add(new Reach(selection::hasTableOf, list -> true).add(more));
        selection.ranges.replaceAll((mirror, some) -> merged(some));
        return selection;
    }

    private boolean hasTableOf(Object list) {
        Layout layout = list instanceof Object[] || list instanceof List ? Mirrors.tableOf(list) : null;
        return layout != null && data.contains(layout.tableData) && isWhole(requireNonNull(layout.tableData));
    }

    private void add(Reach reach) {
        hasFoundData |= reach.arrays.stream().anyMatch(found -> Array.getLength(found.value()) > 0)
                || reach.arraysOfArrays.size() + reach.offHeap.size() > 0
                || reach.objects.size() > Bulk.MOST_COMPILED;
        reach.arrays.forEach(found -> add(MirrorUse.partFor(found.value())));
        reach.arraysOfArrays.forEach(found -> addRows((Object[]) found.value()));
        reach.offHeap.forEach(found -> addSpan(found.span()));
        for (Layout layout : Mirrors.withTables()) {
            addObjects(requireNonNull(layout.table), requireNonNull(layout.tableData), reach.objects);
        }
    }

    private void addRows(Object[] source) {
        Rows rows = Rows.of(source, Primitive.rank(source.getClass()));
        Mirror.Part part = MirrorUse.consecutive(rows);
        add(part);
        for (int at = 0; part == null && at < rows.rows().length; at++) {
            Object row = rows.rows()[at];
            add(row == null ? null : MirrorUse.partFor(row));
        }
    }

    private void addSpan(OffHeap span) {
        for (Mirror mirror : Mirrors.overlapping(span)) {
            long base = ((OffHeap) mirror.twin).address();
            add(mirror, Math.max(span.address() - base, 0), Math.min(span.end() - base, mirror.bytes));
        }
    }

    private void addObjects(KeptTable kept, KeptData owner, List<Reach.Found> objects) {
        BitSet rows = new BitSet();
        for (Reach.Found found : objects) {
            int row = kept.table.find(found.value());
            if (row >= 0) {
                rows.set(row);
            }
            if (row >= 0 || (Reach.Elements.of(found.value()) != null && kept.startsFrom(found.value()))) {
                data.add(owner);
            }
        }
        for (Column column : kept.columns.values()) {
            Mirror mirror = column.mirror();
            BitSet own = rows.get(column.firstRow(), column.firstRow() + column.length());
            long width = mirror.elements.bytes();
            for (int from = own.nextSetBit(0); from >= 0; from = own.nextSetBit(own.nextClearBit(from))) {
                add(mirror, from * width, own.nextClearBit(from) * width);
            }
        }
    }

    private void add(KeptData whole) {
        data.add(whole);
        whole.mirrors.forEach(mirror -> add(mirror.whole()));
    }

    private void add(Mirror.@Nullable Part part) {
        if (part != null) {
            add(part.mirror(), part.offset(), part.offset() + part.bytes());
        }
    }

    private void add(Mirror mirror, long start, long end) {
        data.add(mirror.data);
        if (start < end) {
            ranges.computeIfAbsent(mirror, unused -> new ArrayList<>()).add(new Range(start, end));
        }
    }

    private static List<Range> merged(List<Range> some) {
        List<Range> merged = new ArrayList<>();
        for (Range next : some.stream().sorted(Comparator.comparing(Range::start)).toList()) {
            Range last = merged.isEmpty() ? null : merged.get(merged.size() - 1);
            if (last == null || last.end < next.start) {
                merged.add(next);
            } else {
                merged.set(merged.size() - 1, new Range(last.start, Math.max(last.end, next.end)));
            }
        }
        return merged;
    }

    private boolean isWhole(KeptData some) {
        return some.mirrors.stream().allMatch(mirror -> rest(mirror).isEmpty());
    }

    /** Leaves out all other mirrors. */
    public void retain(Predicate<Mirror> isWanted) {
        ranges.keySet().removeIf(isWanted.negate());
        data.removeIf(some -> some.mirrors.stream().noneMatch(ranges::containsKey));
    }

    /** Returns whether the objects led to anything that could be kept. */
    public boolean hasFoundData() {
        return hasFoundData;
    }

    /** Returns all that it has a part of. */
    public Set<KeptData> data() {
        return data;
    }

    /** Returns its ranges of a mirror, in order. */
    public List<Range> ranges(Mirror mirror) {
        return ranges.getOrDefault(mirror, List.of());
    }

    /** Returns the ranges of a mirror that it leaves out. */
    public List<Range> rest(Mirror mirror) {
        List<Range> gaps = new ArrayList<>();
        long from = 0;
        for (Range range : merged(ranges(mirror))) {
            gaps.add(new Range(from, range.start));
            from = range.end;
        }
        gaps.add(new Range(from, mirror.bytes));
        gaps.removeIf(gap -> gap.bytes() == 0);
        return gaps;
    }
}
