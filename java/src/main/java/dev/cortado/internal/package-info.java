/** What the compiler's and the runtime's Java halves share. Not API. */
@NullMarked
package dev.cortado.internal;

import org.jspecify.annotations.NullMarked;
