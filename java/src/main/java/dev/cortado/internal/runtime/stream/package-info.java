/** Issues tasks to a stream on a device, and retires them. Not API. */
@NullMarked
package dev.cortado.internal.runtime.stream;

import org.jspecify.annotations.NullMarked;
