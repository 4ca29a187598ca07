/** From a lambda object to a compiled program and its arguments, and back to Java results and exceptions. Not API. */
@NullMarked
package dev.cortado.internal.compile;

import org.jspecify.annotations.NullMarked;
