/** The futures and array handles that the application is given. Not API. */
@NullMarked
package dev.cortado.internal.runtime.future;

import org.jspecify.annotations.NullMarked;
