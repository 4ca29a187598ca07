/** Orders, issues and completes submitted work. Not API. */
@NullMarked
package dev.cortado.internal.runtime;

import org.jspecify.annotations.NullMarked;
