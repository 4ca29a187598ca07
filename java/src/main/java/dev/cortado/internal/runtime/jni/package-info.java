/** The native runtime, and the words that cross to it. Not API. */
@NullMarked
package dev.cortado.internal.runtime.jni;

import org.jspecify.annotations.NullMarked;
