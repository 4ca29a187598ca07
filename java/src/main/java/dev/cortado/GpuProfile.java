package dev.cortado;

import java.time.Duration;
import java.util.List;

/**
 * Where one submission or replay spent its time, by the device's own events. Its {@code toString} has a line for each
 * step. Instances are immutable, and only Cortado implements this interface.
 *
 * @see GpuExecutor.Builder#profiling
 */
public interface GpuProfile {
    /** What a step did. */
    enum Kind {
        KERNEL,
        LIBRARY_CALL,
        COPY_TO_DEVICE,
        COPY_TO_HOST
    }

    /** One kernel, library call or copy. */
    interface Step {
        /** Returns which of those it was. */
        Kind kind();

        /** Returns its name. A kernel's begins with its Java method's, and a library call's with its library's. */
        String name();

        /** Returns how long it took on the device. */
        Duration time();

        /** Returns how much a copy moved, and otherwise zero. */
        long bytes();
    }

    /** Returns the steps in the order issued. */
    List<Step> steps();

    /** Returns the sum of the steps' times. */
    Duration total();
}
