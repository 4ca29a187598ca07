package dev.cortado.agent.internal;

import dev.cortado.GpuException;
import dev.cortado.internal.runtime.Devices;
import dev.cortado.internal.runtime.Engine;
import dev.cortado.internal.runtime.schedule.Daemons;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The first GPU. It is opened and measured in the background, and only once some call stands to gain. */
final class Device {
    private final boolean measures;
    private final Report report;
    private final AtomicBoolean isStarted = new AtomicBoolean();
    private final Signal settled = new Signal();
    private volatile Machine machine = Machine.HOPED_FOR;
    private volatile @Nullable Streams streams;
    private volatile @Nullable Declined absence;

    Device(AgentOptions options, Report report) {
        measures = !options.force();
        this.report = report;
    }

    /** Returns the measured costs, or until then those hoped for. */
    Machine machine() {
        return machine;
    }

    /** Returns null until the device is open and measured. */
    @Nullable Streams streams() {
        requirePresent();
        return streams;
    }

    /** Throws once it is known that there is no device to use. */
    void requirePresent() {
        Declined reason = absence;
        if (reason != null) {
            throw reason;
        }
    }

    /** Starts opening the device if nothing has, and waits up to {@code nanos} for that. */
    void open(long nanos) {
        if (!isStarted.getAndSet(true)) {
            report.describeDevice("still being opened");
            Daemons.newThread("cortado-agent-device", this::openNow).start();
        }
        settled.await(nanos);
    }

    /** Gives the device up if the failure is not that of one call alone. */
    void noteFailure(GpuException failure) {
        if (failure.getKind() == GpuException.Kind.DEVICE_LOST || failure.getKind() == GpuException.Kind.TIMEOUT) {
            giveUp(failure);
        }
    }

    private void openNow() {
        try {
            int ordinal = Devices.resolve(0);
            Engine engine = Background.beforeExit(() -> Devices.open(ordinal, Engine.Options.DEFAULT));
            // An engine without a device throws the reason.
            engine.defaultRoute().handle();
            Streams opened = new Streams(engine);
            String name = (ordinal == Devices.SIMULATOR ? Devices.simulator() : Devices.list().get(ordinal)).name();
            report.describeDevice(name);
            if (measures) {
                machine = new Calibration(opened).measure();
                report.describeDevice(name + ", " + machine);
            }
            streams = opened;
        } catch (RuntimeException | Error e) {
            giveUp(e);
        } finally {
            settled.give();
        }
    }

    private void giveUp(Throwable failure) {
        Throwable cause = failure.getCause();
        String reason = failure.getMessage() + (cause == null ? "" : " (" + cause.getMessage() + ")");
        report.describeDevice(reason);
        absence = new Declined(Tally.Why.NO_DEVICE, reason);
    }
}
