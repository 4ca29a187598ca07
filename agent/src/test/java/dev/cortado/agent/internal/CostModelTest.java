package dev.cortado.agent.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.agent.internal.CostModel.Choice;
import dev.cortado.internal.compile.Forecast;
import org.junit.jupiter.api.Test;

/** The model is told how long calls take, so nothing here depends on a clock. */
class CostModelTest {
    private static final Machine MACHINE = Machine.HOPED_FOR;
    private static final Demand N_BODY = demand(2e10, 1, 32_768, 1e6);
    private static final Demand MARGINAL = demand(4e7, 1, 1e5, 1e7);

    private final CostModel model = new CostModel();

    private static Demand demand(double operations, double launches, double threads, double bytes) {
        double kernelSeconds = operations * Math.max(1e-13, 1e-9 / threads);
        return new Demand(new Forecast(operations, launches, 0, 50 * launches, kernelSeconds, 0, 0, 0), bytes, bytes);
    }

    /** Returns how many of the calls go to the GPU. */
    private int play(Demand demand, int calls, double cpuMillis, double gpuMillis) {
        int offloaded = 0;
        for (int call = 0; call < calls; call++) {
            if (model.decide(demand, MACHINE).choice() == Choice.GPU) {
                model.ranOnGpu(demand, MACHINE, (long) (gpuMillis * 1e6));
                offloaded++;
            } else {
                model.ranOnCpu(demand, (long) (cpuMillis * 1e6));
            }
        }
        return offloaded;
    }

    @Test
    void muchWorkOnFewBytesGoesAtOnce() {
        assertEquals(100, play(N_BODY, 100, 4000, 3));
    }

    @Test
    void tinyCopyBoundNarrowAndLaunchBoundCallsStay() {
        assertEquals(0, play(demand(1e3, 1, 256, 1e3), 1000, 0.001, 0.05));
        assertEquals(0, play(demand(5e8, 1, 1e8, 5e8), 1000, 100, 250));
        assertEquals(0, play(demand(1e9, 1, 1, 1e3), 1000, 250, 1000));
        assertEquals(0, play(demand(1e8, 1e5, 256, 1e3), 1000, 25, 300));
    }

    @Test
    void packingAndBuildingObjectsCountAgainstTheGpu() {
        assertEquals(Choice.GPU, choiceWithObjects(0, 0));
        assertEquals(Choice.CPU, choiceWithObjects(3e7, 0));
        assertEquals(Choice.CPU, choiceWithObjects(0, 2e8));
    }

    private static Choice choiceWithObjects(double packedFields, double objectBytes) {
        Forecast work = new Forecast(1e9, 1, 0, 50, 1e-4, 0, packedFields, objectBytes);
        return new CostModel().decide(new Demand(work, 1e8, 1e8), MACHINE).choice();
    }

    @Test
    void aSlowLinkKeepsWhatAFastOneTakes() {
        Demand demand = demand(4e9, 1, 1e6, 1e8);
        assertEquals(Choice.CPU, model.decide(demand, new Machine(5e4, 3e3, 5, 10, 1e9)).choice());
        assertEquals(Choice.GPU, model.decide(demand, MACHINE).choice());
    }

    @Test
    void smallGainsMustFirstAddUpToTheCostOfStarting() {
        assertEquals(0, play(MARGINAL, 3, 10, 4.5));
        assertTrue(play(MARGINAL, 100, 10, 4.5) > 90);
    }

    @Test
    void aGpuThatProvesSlowIsLeftAndLaterTriedAgain() {
        assertTrue(play(MARGINAL, 1000, 10, 40) < 20);
        play(MARGINAL, 1000, 10, 4);
        assertTrue(play(MARGINAL, 100, 10, 4) > 90);
    }

    @Test
    void aMethodThatTheJvmHasSpedUpComesBack() {
        play(MARGINAL, 20, 30, 4.5);
        play(MARGINAL, 1000, 1, 4.5);
        assertEquals(0, play(MARGINAL, 100, 1, 4.5));
    }

    @Test
    void workThatTheForecastMissesIsLearnt() {
        assertTrue(play(demand(1e7, 1, 1e6, 1e7), 100, 500, 6) > 95);
    }

    @Test
    void timeLostToAFaultIsMadeUpBeforeTheNextTry() {
        play(MARGINAL, 20, 10, 4.5);
        model.wasted(4_500_000);
        assertEquals(0, play(MARGINAL, 30, 10, 4.5));
        assertTrue(play(MARGINAL, 30, 10, 4.5) > 0);
    }
}
