package dev.cortado.agent.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.agent.programs.Scenarios;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One program, without the agent and with every call forced to the device. */
class TransparencyTest {
    private static final String FORCED = ChildJvm.agent("force,report,packages=" + ChildJvm.PROGRAMS);

    private static ChildJvm plain;
    private static ChildJvm forced;

    @BeforeAll
    static void run() {
        plain = ChildJvm.program(Scenarios.class);
        // The optimising compiler takes the hot caller early, and the caller waits for it.
        forced = ChildJvm.program(Scenarios.class, FORCED, "-XX:CompileCommand=quiet",
                "-XX:CompileCommand=CompileThresholdScaling,*Scenarios::hotCaller,0.02",
                "-XX:CompileCommand=BackgroundCompilation,*Scenarios::hotCaller,false");
    }

    @ParameterizedTest
    @ValueSource(strings = {"results", "identity", "aliasing", "faults", "fields", "nesting", "excluded",
        "initialisation", "threads", "interrupts", "permits", "rows", "volatile", "rounding", "members", "hot",
        "exit"})
    void theProgramSeesNoDifference(String scenario) {
        List<String> expected = plain.out().lines().filter(line -> line.startsWith(scenario + " ")).toList();
        assertFalse(expected.isEmpty());
        assertEquals(expected, forced.out().lines().filter(line -> line.startsWith(scenario + " ")).toList());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Kernels.extent             | 1    | offloaded
            Kernels.gravitate          | 2    | offloaded
            Kernels.everyType          | 1    | offloaded
            Kernels.doubled            | 1    | offloaded
            Kernels.lastRow            | 2    | is also in another row
            Kernels.square             | 1    | offloaded
            Kernels.shift              | 1    | are the same array
            Kernels.divide             | 1    | threw: java.lang.NullPointerException
            Kernels.lookUp             | 2    | offloaded
            Kernels.counted            | 0    | the static field calls is written
            Kernels.increment          | 1    | offloaded
            Kernels.twice              | 1    | offloaded
            Kernels.negate             | 0    | never called
            Kernels.recurse            | 0    | is recursive
            Kernels.triple             | 3    | offloaded
            Kernels.locked             | 0    | synchronized
            Kernels.excluded           | 0    | not eligible: it is marked @GpuExclude
            Kernels.callsExcluded      | 0    | excluded is marked @GpuExclude
            Kernels.untilStopped       | 0    | a volatile field
            Kernels.addToPart          | 100  | offloaded
            Kernels.hot                | 1500 | offloaded
            Kernels.sum                | 1    | offloaded
            Kernels.scatter            | 1    | offloaded
            Kernels.sines              | 0    | allow=transcendentals
            Kernels.fastSum            | 1    | offloaded
            Kernels.fastPolynomial     | 1    | offloaded
            Threading.halves           | 1    | offloaded
            Threading.addToRow         | 101  | offloaded
            Initialisation.readsField  | 1    | Offset is not initialised yet
            Initialisation.callsHelper | 1    | Helper is not initialised yet
            Initialisation.callsPlain  | 1    | offloaded
            Initialisation.creates     | 1    | Derived is not initialised yet
            Initialisation.makesLambda | 1    | Step is not initialised yet
            Table.squares              | 1    | Table is not initialised yet
            """)
    void theReportSaysWhereCallsRanAndWhy(String method, int offloaded, String reason) {
        forced.assertReports(method, offloaded, reason);
    }

    @Test
    void anInterruptedThreadStillOffloads() {
        // The call in the shutdown hook may come before the report or after it.
        assertTrue(forced.offloaded("Kernels.add") >= 2, forced.reportOn("Kernels.add"));
    }

    @Test
    void withoutADeviceEverythingRunsOnTheCpu() {
        ChildJvm without = ChildJvm.program(Scenarios.class, FORCED, "-Dcortado.device=none");
        assertEquals(plain.out(), without.out());
        without.assertReports("Kernels.gravitate", 0, "no device: no CUDA device available (GPUs are turned off");
    }

    @Test
    void leftToItselfItChangesNothingAndPrintsNothing() {
        assertEquals(plain, ChildJvm.program(Scenarios.class, ChildJvm.agent("packages=*")));
    }
}
