package dev.cortado.agent.internal;

import java.util.Locale;

/** Decides where the calls of one method run, and learns from how long they take. Times are in nanoseconds. */
final class CostModel {
    /** Optimised scalar code. Vector code is faster and cache misses are slower, which observation then shows. */
    private static final double CPU_OPERATION = 0.25;
    private static final double TRUSTED_OPERATIONS = 2e6;
    /** A shorter timing is mostly that of the clock and of cold caches. */
    private static final long SHORTEST_TIMING = 20_000;
    /** The GPU must be predicted to win by this factor. */
    private static final double MARGIN = 1.25;
    /** For the driver to assemble the kernels. */
    private static final double FIRST_RUN = 30e6;
    /** Trying the side that seems slower, or rerunning what has thrown, takes one part in this of the time. */
    private static final double PATIENCE = 50;

    enum Choice {
        GPU,
        CPU,
        /** The GPU would win, but such calls have yet to lose as much as starting or failing there costs. */
        NOT_YET,
        /** The GPU would win, unless the JVM has optimised the method since it was last timed. */
        TIME_CPU
    }

    record Verdict(Choice choice, double cpu, double gpu) {
        @Override
        public String toString() {
            return String.format(
                    Locale.ROOT, "predicted %.3g ms on the CPU and %.3g ms on the GPU", cpu / 1e6, gpu / 1e6);
        }
    }

    private final Estimate cpuOperation = new Estimate(CPU_OPERATION, TRUSTED_OPERATIONS);
    private final Estimate gpuCorrection = new Estimate(1, Machine.HOPED_FOR.call());
    private double debt = FIRST_RUN;
    private double onGpuSinceCpu;
    private double onCpuSinceGpu;
    private boolean hasRunOnGpu;

    synchronized Verdict decide(Demand demand, Machine machine) {
        double cpu = cpuOperation.value() * demand.work().operations();
        double modelled = machine.nanos(demand);
        double gpu = gpuCorrection.value() * modelled;
        return new Verdict(choose(cpu, gpu, modelled), cpu, gpu);
    }

    private Choice choose(double cpu, double gpu, double modelled) {
        if (gpu * MARGIN >= cpu) {
            // If only its observed times speak against the GPU, it may have been busy.
            onCpuSinceGpu += modelled * MARGIN < cpu ? cpu : 0;
            if (onCpuSinceGpu < PATIENCE * gpu || modelled * MARGIN >= cpu) {
                return Choice.CPU;
            }
            onCpuSinceGpu = 0;
            return Choice.GPU;
        }
        debt = Math.max(0, debt - (cpu - gpu));
        if (debt > 0) {
            return Choice.NOT_YET;
        }
        if (onGpuSinceCpu >= PATIENCE * cpu) {
            onGpuSinceCpu = 0;
            return Choice.TIME_CPU;
        }
        return Choice.GPU;
    }

    synchronized void ranOnCpu(Demand demand, long nanos) {
        if (nanos >= SHORTEST_TIMING) {
            cpuOperation.observe((double) nanos, demand.work().operations());
        }
    }

    synchronized void ranOnGpu(Demand demand, Machine machine, long nanos) {
        // The first run includes the assembling, which says nothing of the next.
        if (hasRunOnGpu) {
            gpuCorrection.observe((double) nanos, machine.nanos(demand));
            onGpuSinceCpu += (double) nanos;
        }
        hasRunOnGpu = true;
    }

    /** The call had to run again on the CPU. */
    synchronized void wasted(long nanos) {
        debt += PATIENCE * (double) nanos;
    }
}
