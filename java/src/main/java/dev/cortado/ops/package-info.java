/**
 * Operations over plain arrays, to call inside submitted work beside one's own loops. Each gives its answer on the
 * plain JVM and on the simulator too. {@link dev.cortado.ops.Columns} is Java throughout. On a GPU one of NVIDIA's
 * libraries runs each of the others, and rounds as it does.
 *
 * <p>Matrices are row-major and start at element 0. An array may be longer than its shape, and the rest is left alone.
 * A negative size, an array that is too short, or an output that is also an input where that is not allowed, is an
 * {@link IllegalArgumentException}. Where {@code beta} is zero, the output's old contents are not read.
 */
@NullMarked
package dev.cortado.ops;

import org.jspecify.annotations.NullMarked;
