package dev.cortado.internal;

import dev.cortado.GpuProfile;
import java.util.function.Supplier;
import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;

/** Tells JDK Flight Recorder what happens. Until someone has started it, no event class is even loaded. */
public final class Flight {
    private static final boolean PRESENT = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    private Flight() {}

    /** Runs a copy that belongs to no submission, and returns whether it was made. */
    public static boolean transfer(boolean toDevice, long bytes, Supplier<Boolean> copy) {
        return isOn() ? FlightEvents.transfer(toDevice, bytes, copy) : copy.get();
    }

    /** Reports each step of work that has run. */
    public static void profile(@Nullable String work, GpuProfile profile) {
        if (isOn()) {
            profile.steps().forEach(step -> FlightEvents.step(work, step));
        }
    }

    /** Returns whether event classes may be used. */
    public static boolean isOn() {
        return PRESENT && FlightRecorder.isInitialized();
    }
}
