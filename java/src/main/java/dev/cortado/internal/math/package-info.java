/**
 * The functions of {@link java.lang.Math} that no GPU instruction computes, written in Java so that they are compiled
 * into kernels like any other method.
 *
 * <p>{@link dev.cortado.internal.math.FloatMath} and the classes behind it serve results that are narrowed to floats.
 * Their records cost nothing in a kernel. The rest of this page is about the functions of doubles.
 *
 * <p>The code uses no arrays, objects or loops. Where a number needs more than 53 bits it is a rounded value and a
 * small {@code low} part. A method cannot return both, so some take a {@code minus} argument to subtract before they
 * round: called with zero they give the value, and called with the value they give its low part. The compiler shares
 * the work of the two calls. Nothing here may be compiled with fast math, which would cancel the low parts.
 *
 * <p>Rounding never reverses an order. So a function is semi-monotonic if its error before the last rounding is under
 * half of what it gains from one argument to the next, whichever intervals of the reduction those fall in. The leading
 * terms of each series are therefore exact, which leaves these errors, in units of 2^-53:
 *
 * <table>
 *   <caption>Errors and least gains, for a reduced argument r</caption>
 *   <tr><th>Function<th>Error<th>Gain
 *   <tr><td>{@code sin}, {@code cos}, by the sine's series<td>{@code |r|^5 / 5}<td>{@code |r| cos r}
 *   <tr><td>The same, by the cosine's series<td>{@code r^4 / 2}<td>{@code r sin r}
 *   <tr><td>{@code tan}, relative<td>0.25<td>1
 *   <tr><td>{@code asin}, {@code acos}, {@code atan}, {@code atan2}<td>{@code 1.5 |r|^3}<td>{@code |r| / (1 + r^2)}
 *   <tr><td>{@code expm1}, over 2^k<td>{@code 0.7 |r|^3}<td>{@code |x| e^r}
 *   <tr><td>{@code log}, {@code log1p}, {@code log10} times ln 10<td>{@code 12 |r|^3}<td>{@code |r|}
 * </table>
 *
 * <p>Rounding the low parts adds errors of the second order in 2^-53. Those compare with the gain only at the first few
 * results beside a constant, such as the cosines just below one, which the tests visit. {@code exp}, {@code pow} and
 * {@code hypot} gain too little for this argument, and state their own.
 */
@NullMarked
package dev.cortado.internal.math;

import org.jspecify.annotations.NullMarked;
