/** Kernels over Apache Arrow's off-heap vectors. */
@NullMarked
package dev.cortado.examples.arrow;

import org.jspecify.annotations.NullMarked;
