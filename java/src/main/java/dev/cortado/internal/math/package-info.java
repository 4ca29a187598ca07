/**
 * The functions of {@link java.lang.Math} that no GPU instruction computes, written in Java so that they are compiled
 * into kernels like any other method.
 *
 * <p>The code uses no arrays, objects or loops. Where a number needs more than 53 bits it is a rounded value and a
 * small {@code low} part. A method cannot return both, so some take a {@code minus} argument to subtract before they
 * round: called with zero they give the value, and called with the value they give its low part. The compiler shares
 * the work of the two calls. Nothing here may be compiled with fast math, which would cancel the low parts.
 */
@NullMarked
package dev.cortado.internal.math;

import org.jspecify.annotations.NullMarked;
