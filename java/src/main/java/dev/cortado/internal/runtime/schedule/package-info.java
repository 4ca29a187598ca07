/** The order of tasks, the threads that run them, and how their ends are awaited. Not API. */
@NullMarked
package dev.cortado.internal.runtime.schedule;

import org.jspecify.annotations.NullMarked;
