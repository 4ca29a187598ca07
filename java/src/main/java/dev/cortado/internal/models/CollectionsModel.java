package dev.cortado.internal.models;

import java.util.Collection;

/** The extremes in the natural order, as an argmin. */
final class CollectionsModel {
    private CollectionsModel() {}

    public static <T> T min(Collection<T> elements) {
        return elements.size() <= 1
                ? elements.iterator().next()
                : CollectionModel.stream(elements).min(ComparatorModel.naturalOrder()).orElseThrow();
    }

    public static <T> T max(Collection<T> elements) {
        return elements.size() <= 1
                ? elements.iterator().next()
                : CollectionModel.stream(elements).max(ComparatorModel.naturalOrder()).orElseThrow();
    }
}
