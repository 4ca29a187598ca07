/** Runs a grid on the JVM, one thread at a time. */
@NullMarked
package dev.cortado.internal.grid;

import org.jspecify.annotations.NullMarked;
