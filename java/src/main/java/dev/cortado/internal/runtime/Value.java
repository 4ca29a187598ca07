package dev.cortado.internal.runtime;

import org.jspecify.annotations.Nullable;

/** A result that is known, and may be null. */
record Value(@Nullable Object object) {}
