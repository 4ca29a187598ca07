package dev.cortado.internal.runtime.memory;

import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Watchdog;

/** The stream that last used an array, for what is done to the array apart from any stream. */
public interface Owner {
    Watchdog watchdog();

    Failure.Unretrieved failures();
}
