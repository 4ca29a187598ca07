/** Arrays and results: where their values are, and whether those are valid. Not API. */
@NullMarked
package dev.cortado.internal.runtime.memory;

import org.jspecify.annotations.NullMarked;
