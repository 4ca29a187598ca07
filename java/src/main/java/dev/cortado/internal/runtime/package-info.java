/**
 * Executors, streams, graphs, futures and arrays as the application calls them. Not API.
 *
 * <p>Each of these packages uses only those after it: this one, {@code fallback}, {@code stream}, {@code memory},
 * {@code schedule} and {@code jni}.
 */
@NullMarked
package dev.cortado.internal.runtime;

import org.jspecify.annotations.NullMarked;
