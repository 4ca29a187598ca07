package dev.cortado.internal.models;

import java.util.Collection;
import java.util.List;
import java.util.RandomAccess;
import java.util.stream.Stream;

/** Streams over collections. */
final class CollectionModel {
    private CollectionModel() {}

    public static <T> Stream<T> stream(Collection<T> collection) {
        int size = collection.size();
        Flow<?, T> elements = collection instanceof List<T> list && collection instanceof RandomAccess
                ? Flow.range(0, size).convert(list::get)
                : Flow.sequence(Source.EXACT, size, sink -> {
                    for (T element : collection) {
                        sink.accept(element);
                    }
                });
        return new ObjectPipeline<>(elements.within(new Context(() -> collection.size() == size)));
    }

    public static <T> Stream<T> parallelStream(Collection<T> collection) {
        return stream(collection).parallel();
    }
}
