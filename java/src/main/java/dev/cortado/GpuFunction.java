package dev.cortado;

import java.io.Serializable;
import java.util.function.Function;

/**
 * A stage that runs on the device, over the result of the stage before. It is {@link Serializable} only so that its
 * code can be found: what it captures need not be.
 *
 * @param <T> the type of the earlier result
 * @param <R> the type of this stage's result
 */
@FunctionalInterface
public interface GpuFunction<T, R> extends Function<T, R>, Serializable {}
