package dev.cortado.spark;

import java.io.Serializable;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** A row with a field of each kind. */
record Trade(long id, int quantity, double price, float fee) implements Serializable {
    static List<Trade> sample(int count) {
        Random random = new Random(count);
        return IntStream.range(0, count)
                .mapToObj(i -> new Trade(i, 1 + random.nextInt(99), 50 * random.nextDouble(), random.nextFloat()))
                .toList();
    }
}
