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
        "receivers", "objects", "failures", "sharing", "pipelines", "buffers", "exit"})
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
            Kernels.counted            | 1    | offloaded
            Kernels.twice              | 1    | offloaded
            Kernels.negate             | 0    | never called
            Kernels.recurse            | 1    | offloaded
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
            Initialisation.readsField  | 2    | Offset is not initialised yet
            Initialisation.callsHelper | 1    | Helper is not initialised yet
            Initialisation.callsPlain  | 1    | offloaded
            Initialisation.creates     | 2    | Derived is not initialised yet
            Initialisation.makesLambda | 1    | Step is not initialised yet
            Table.squares              | 1    | Table is not initialised yet
            Base.step                  | 4    | offloaded
            Base.mark                  | 4    | offloaded
            Doubler.step               | 1    | offloaded
            Heir.halve                 | 1    | offloaded
            Series.terms               | 5    | offloaded
            Squares.square             | 1    | offloaded
            Squares.get                | 1    | offloaded
            Scale.total                | 1    | offloaded
            Particles.smooth           | 2    | offloaded
            Particles.move             | 2    | offloaded
            Particles.collect          | 1    | offloaded
            Particles.visit            | 2    | offloaded
            Particles.reversed         | 1    | offloaded
            Particles.fastest          | 1    | offloaded
            Particles.pairs            | 1    | offloaded
            Particles.replaceOdd       | 1    | offloaded
            Particles.swapRows         | 1    | offloaded
            Particles.replaceRows      | 1    | offloaded
            Particles.divide           | 1    | threw: java.lang.ArithmeticException
            Particles.validate         | 1    | threw: dev.cortado.agent.programs.Particles$Rejection
            Particles.complain         | 1    | does I/O
            Pipelines.fill             | 1    | offloaded
            Pipelines.roots            | 1    | offloaded
            Pipelines.area             | 1    | offloaded
            Pipelines.ownAtomic        | 1    | offloaded
            Pipelines.ownRandom        | 1    | offloaded
            Pipelines.repeat           | 1    | offloaded
            Pipelines.total            | 0    | is recursive
            Pipelines.parallelSum      | 0    | allow=regrouping
            Pipelines.parallelReduce   | 0    | allow=regrouping
            Buffers.readsDirect        | 1    | offloaded
            Buffers.writesDirect       | 0    | it may write off-heap memory
            Buffers.writesHeap         | 1    | threw: java.lang.ArithmeticException
            Sharing.locksItsOwn        | 1    | offloaded
            """)
    void theReportSaysWhereCallsRanAndWhy(String method, int offloaded, String reason) {
        forced.assertReports(method, offloaded, reason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            writesVolatile       | a volatile field
            writesStaticVolatile | a volatile field
            setsFlags            | a volatile field
            isSynchronized       | not eligible: it is synchronized
            callsSynchronized    | cannot lock an object
            locksField           | cannot lock an object
            locksElements        | cannot lock an object
            counts               | other threads may be using
            countsEach           | other threads may be using
            bins                 | other threads may be using
            binsEach             | other threads may be using
            adds                 | other threads may be using
            addsDoubles          | other threads may be using
            draws                | other threads may be using
            drawsGlobally        | other threads may be using
            drawsPerThread       | refused
            readsList            | refused
            """)
    void whatAnotherThreadCouldObserveStaysOnTheCpu(String method, String reason) {
        forced.assertReports("Sharing." + method, 0, reason);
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
