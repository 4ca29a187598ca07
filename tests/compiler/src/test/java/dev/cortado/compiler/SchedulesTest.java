package dev.cortado.compiler;

import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Whichever schedule is forced, the result is the JVM's. */
class SchedulesTest extends DeviceTest {
    private final float[] f = in.floats(16 * 16);

    @AfterEach
    void release() {
        Schedules.release();
    }

    @Test
    void byNumber() {
        for (long number = 0; number < 12; number++) {
            Schedules.force(number);
            same(() -> Loops.multiply(f, f, 16));
        }
    }

    @Test
    void byALabelThatNothingHas() {
        Schedules.force("no such schedule");
        same(() -> Loops.multiply(f, f, 16));
    }
}
