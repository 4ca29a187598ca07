/** Work as the application gave it, and running that on the JVM. Not API. */
@NullMarked
package dev.cortado.internal.runtime.fallback;

import org.jspecify.annotations.NullMarked;
