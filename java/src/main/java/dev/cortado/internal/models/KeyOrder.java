package dev.cortado.internal.models;

import java.util.Comparator;
import java.util.function.Function;

/** A comparator that shows its key, so that a search for the least element can carry that key, as an argmin does. */
final class KeyOrder<T> implements Comparator<T> {
    private final Function<? super T, ?> key;
    private final boolean isReversed;

    KeyOrder(Function<? super T, ?> key, boolean isReversed) {
        this.key = key;
        this.isReversed = isReversed;
    }

    @Override
    public int compare(T a, T b) {
        return isReversed ? compareKeys(key.apply(b), key.apply(a)) : compareKeys(key.apply(a), key.apply(b));
    }

    @Override
    public KeyOrder<T> reversed() {
        return new KeyOrder<>(key, !isReversed);
    }

    /** Leaves the earliest of the least or the greatest elements in a cell, and returns whether there was any. */
    boolean findExtreme(Flow<?, T> elements, boolean isLeast, Cell<T> best) {
        Cell.OfLong bestRank = new Cell.OfLong();
        boolean flips = isLeast == isReversed;
        return elements.split(
                first -> {
                    best.value = first;
                    bestRank.value = rank(firstKey(first), flips);
                },
                element -> {
                    Object own = key.apply(element);
                    long rank = rank(own, flips);
                    if (isNumber(own) ? rank < bestRank.value : isBefore(element, best.get(), isLeast)) {
                        best.value = element;
                        bestRank.value = rank;
                    }
                });
    }

    private boolean isBefore(T element, T best, boolean isLeast) {
        return isLeast ? compare(best, element) > 0 : compare(best, element) < 0;
    }

    /** The JDK takes no key of an only element, and any other's after that element's stages. */
    private Object firstKey(T first) {
        if (Translation.hasEffect(() -> key.apply(first) == null ? 0 : 1)) {
            throw Translation.unsupported("where taking a key writes something");
        }
        try {
            Object own = key.apply(first);
            if (own != null) {
                return own;
            }
        } catch (RuntimeException e) {
            throw Translation.unsupported("where the key of the first element throws");
        }
        throw Translation.unsupported("where the key of the first element is null");
    }

    private static boolean isNumber(Object key) {
        return key instanceof Double || key instanceof Float || key instanceof Long || key instanceof Integer;
    }

    /** Returns a number that is in the order of the key's own {@code compareTo}. */
    private static long rank(Object key, boolean flips) {
        long rank = 0;
        if (key instanceof Double || key instanceof Float) {
            long bits = Double.doubleToLongBits(((Number) key).doubleValue());
            rank = bits ^ (bits >> 63 >>> 1);
        } else if (isNumber(key)) {
            rank = ((Number) key).longValue();
        }
        return flips ? ~rank : rank;
    }

    @SuppressWarnings("unchecked")
    private static int compareKeys(Object a, Object b) {
        return ((Comparable<Object>) a).compareTo(b);
    }
}
