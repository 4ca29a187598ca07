package dev.cortado.agent.internal;

import dev.cortado.internal.compile.Forecast;
import java.util.Locale;

/**
 * What offloading costs here, all in nanoseconds.
 *
 * @param call for a call that does next to nothing
 * @param command for each further launch
 * @param readByte for sending a byte
 * @param writtenByte for staging a byte, sending it, and bringing it back
 * @param kernelSecond for what the compiler's cost model expects to take a second
 */
record Machine(double call, double command, double readByte, double writtenByte, double kernelSecond) {
    /** A fast card on a fast link. A call that would not gain on this is no reason to open the device. */
    static final Machine HOPED_FOR = new Machine(50_000, 3_000, 0.03, 0.4, 1e9);

    /** A wait for one element costs about as much as this many launches. */
    private static final double COMMANDS_PER_READ = 4;
    private static final double HOST_OPERATION = 5;
    /** For one core to read a field of an object into a column, or to store it. */
    private static final double FIELD = 10;
    /** Between an int and a double. */
    private static final double FIELD_BYTES = 6;

    double nanos(Demand demand) {
        Forecast work = demand.work();
        return call
                + command * (work.commands() + COMMANDS_PER_READ * work.reads())
                + HOST_OPERATION * work.hostOperations()
                + FIELD * (work.packedFields() + work.objectBytes() / FIELD_BYTES)
                + readByte * demand.readBytes()
                + writtenByte * (demand.writtenBytes() + work.resultBytes() / 2)
                + kernelSecond * work.kernelSeconds();
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT,
                "%.0f us a call, %.1f us a launch, %.1f GB/s read, %.1f GB/s written, kernels at %.3g of an H100",
                call / 1e3, command / 1e3, 1 / readByte, 1 / writtenByte, 1e9 / kernelSecond);
    }
}
