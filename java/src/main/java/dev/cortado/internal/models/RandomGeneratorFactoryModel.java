package dev.cortado.internal.models;

import java.util.random.RandomGenerator;
import java.util.random.RandomGeneratorFactory;

/** Seeded generators by name, which the JDK finds and constructs by reflection. */
final class RandomGeneratorFactoryModel {
    /** Until then the generators were services. */
    private static final boolean HAS_PROVIDERS = Runtime.version().feature() < 23;

    private RandomGeneratorFactoryModel() {}

    public static RandomGenerator create(RandomGeneratorFactory<?> factory, long seed) {
        Class<?> type = HAS_PROVIDERS ? type(provider(factory)) : rgClass(properties(factory));
        return (RandomGenerator) Translation.construct(type, seed);
    }

    private static native Object provider(RandomGeneratorFactory<?> factory);

    private static native Class<?> type(Object provider);

    private static native Object properties(RandomGeneratorFactory<?> factory);

    private static native Class<?> rgClass(Object properties);
}
