package dev.cortado.internal.report;

import dev.cortado.GpuDevice;
import dev.cortado.internal.runtime.Devices;
import java.util.List;

/** Reports what is installed, and tests every GPU, or the simulator where there is none. */
public final class Main {
    private static final String USAGE = """
            usage: java -jar cortado.jar [--require-gpu]
            Reports the driver, devices and libraries that Cortado finds, and runs a self-test on every GPU, or on the
            simulator where there is none. Exits with 1 if the self-test fails, or with --require-gpu if no GPU ran it.
            """;

    private Main() {}

    /** See {@link #USAGE}. */
    public static void main(String[] args) {
        boolean requireGpu = List.of(args).equals(List.of("--require-gpu"));
        if (List.of(args).equals(List.of("--help"))) {
            System.out.print(USAGE);
        } else if (args.length > 0 && !requireGpu) {
            System.err.print(USAGE);
            System.exit(2);
        } else {
            System.exit(run(requireGpu) ? 0 : 1);
        }
    }

    private static boolean run(boolean requireGpu) {
        List<GpuDevice> gpus;
        try {
            gpus = GpuDevice.list();
        } catch (IllegalArgumentException badSetting) {
            System.err.println(badSetting.getMessage());
            return false;
        }
        Inventory.print(gpus, System.out);
        boolean simulated = gpus.isEmpty() || Devices.resolve(0) == Devices.SIMULATOR;
        boolean passed = true;
        for (GpuDevice device : simulated ? List.of(GpuDevice.simulator()) : gpus) {
            passed &= SelfTest.run(device, System.out);
        }
        String verdict = passed && simulated ? "passed on the simulator; no GPU ran it" : passed ? "passed" : "FAILED";
        System.out.println("\nSelf-test " + verdict + ".");
        return passed && !(requireGpu && simulated);
    }
}
