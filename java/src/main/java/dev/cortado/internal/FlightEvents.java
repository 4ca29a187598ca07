package dev.cortado.internal;

import dev.cortado.GpuProfile.Kind;
import dev.cortado.GpuProfile.Step;
import java.util.function.Supplier;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/** The events behind {@link Flight}. This class can be loaded only where the {@code jdk.jfr} module is. */
final class FlightEvents {
    private FlightEvents() {}

    @Name("dev.cortado.Transfer")
    @Label("GPU Transfer")
    @Category("Cortado")
    @StackTrace(false)
    static final class Transfer extends Event {
        @Label("Work")
        @Nullable String work;

        @Label("To Device")
        boolean toDevice;

        @Label("Bytes")
        @DataAmount
        long bytes;

        @Label("Time")
        @Timespan
        long time;
    }

    @Name("dev.cortado.Kernel")
    @Label("GPU Kernel")
    @Category("Cortado")
    @StackTrace(false)
    static final class Kernel extends Event {
        @Label("Work")
        @Nullable String work;

        @Label("Name")
        @Nullable String name;

        @Label("Library Call")
        boolean libraryCall;

        @Label("Time")
        @Timespan
        long time;
    }

    static boolean transfer(boolean toDevice, long bytes, Supplier<Boolean> copy) {
        Transfer event = newTransfer(toDevice, bytes);
        long start = System.nanoTime();
        event.begin();
        boolean made = copy.get();
        event.time = System.nanoTime() - start;
        if (made) {
            event.commit();
        }
        return made;
    }

    static void step(@Nullable String work, Step step) {
        if (step.kind() == Kind.KERNEL || step.kind() == Kind.LIBRARY_CALL) {
            Kernel event = new Kernel();
            event.work = work;
            event.name = step.name();
            event.libraryCall = step.kind() == Kind.LIBRARY_CALL;
            event.time = step.time().toNanos();
            event.commit();
        } else {
            Transfer event = newTransfer(step.kind() == Kind.COPY_TO_DEVICE, step.bytes());
            event.work = work;
            event.time = step.time().toNanos();
            event.commit();
        }
    }

    private static Transfer newTransfer(boolean toDevice, long bytes) {
        Transfer event = new Transfer();
        event.toDevice = toDevice;
        event.bytes = bytes;
        return event;
    }
}
