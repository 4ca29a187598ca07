package dev.cortado.internal.compile;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The device arrays into which a {@link LayoutBuilder} has divided some data. It does not change once published. */
public final class Layout {
    /** What it has laid out, and what was kept already. */
    public final List<KeptData> own = new ArrayList<>();
    public final Set<KeptData> shared = new LinkedHashSet<>();

    final List<Mirror> spans = new ArrayList<>();
    @Nullable KeptTable table;
    @Nullable KeptData tableData;

    /** The rows of a mirror have consecutive numbers. */
    final Numbering arrays = new Numbering(type -> true);

    final IdentityHashMap<Object, Rows> rowsBySource = new IdentityHashMap<>();

    private final Set<Class<?>> arrayTypes = new HashSet<>();
    private final TreeMap<Integer, Mirror> byFirstArray = new TreeMap<>();

    /** Where a primitive array is. One that is kept alone is row 0. */
    record Row(Mirror mirror, int index) {}

    Layout() {}

    /** Keeps the arenas of its off-heap memory open until that is released, or throws and holds none. */
    public void holdArenas() {
        for (int held = 0; held < spans.size(); held++) {
            try {
                ((OffHeap) spans.get(held).twin).acquire();
            } catch (RuntimeException e) {
                spans.subList(0, held).forEach(mirror -> ((OffHeap) mirror.twin).release());
                throw e;
            }
        }
    }

    void addMirror(KeptData data, String name, Object twin, int firstArray) {
        Class<?> type = PackedArray.typeOf(twin);
        Mirror mirror = new Mirror(data, name, twin, Primitive.ofArray(type), PackedArray.lengthOf(twin));
        data.mirrors.add(mirror);
        byFirstArray.put(firstArray, mirror);
        arrayTypes.add(type);
    }

    boolean mayHold(Class<?> arrayType) {
        return arrayTypes.contains(arrayType);
    }

    @Nullable Row find(Object array) {
        int number = mayHold(array.getClass()) ? arrays.find(array) : -1;
        Map.Entry<Integer, Mirror> home = number < 0 ? null : byFirstArray.floorEntry(number);
        return home == null ? null : new Row(home.getValue(), number - home.getKey());
    }

    @Nullable Rows rowsOf(Object source) {
        return rowsBySource.get(source);
    }
}
