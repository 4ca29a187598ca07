package dev.cortado.internal.models;

import java.util.HashMap;
import org.jspecify.annotations.Nullable;

/** Look-ups by {@code equals} alone. The JDK first tries {@code ==}, which the device cannot apply to boxes. */
@SuppressWarnings("NonApiType")
final class HashMapModel {
    private HashMapModel() {}

    public static @Nullable Object get(HashMap<?, ?> map, @Nullable Object key) {
        return getOrDefault(map, key, null);
    }

    public static @Nullable Object getOrDefault(HashMap<?, ?> map, @Nullable Object key, @Nullable Object otherwise) {
        Object entry = find(map, key);
        return entry == null ? otherwise : value(entry);
    }

    public static boolean containsKey(HashMap<?, ?> map, @Nullable Object key) {
        return find(map, key) != null;
    }

    /** A bucket that has become a tree still links its entries. */
    private static @Nullable Object find(HashMap<?, ?> map, @Nullable Object key) {
        Object[] buckets = table(map);
        if (buckets == null) {
            return null;
        }
        int wanted = hash("java/util/HashMap", key);
        for (Object entry = buckets[wanted & (buckets.length - 1)]; entry != null; entry = next(entry)) {
            if (hash(entry) == wanted && (key == null ? key(entry) == null : key.equals(key(entry)))) {
                return entry;
            }
        }
        return null;
    }

    private static native Object @Nullable [] table(HashMap<?, ?> map);

    private static native int hash(String owner, @Nullable Object key);

    private static native int hash(Object entry);

    private static native @Nullable Object key(Object entry);

    private static native @Nullable Object value(Object entry);

    private static native @Nullable Object next(Object entry);
}
