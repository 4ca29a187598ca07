package dev.cortado.bench;

import dev.cortado.bench.workloads.Entry;
import java.util.Map;

/**
 * One workload's times, in seconds. What was not measured is NaN.
 *
 * @param floor the longer of moving its bytes at a device copy's rate and doing its arithmetic at the peak rate
 * @param jvmIsEstimate whether the JVM's time is scaled up from a sample of the outermost loop
 * @param alternatives other ways to have Cortado do it, by name
 */
record WorkloadResult(
        Entry entry,
        double exact,
        double fast,
        double port,
        double library,
        double floor,
        double jvm,
        boolean jvmIsEstimate,
        double withTransfers,
        Map<String, Double> alternatives) {
    double exactSpeedUp() {
        return port / exact;
    }

    double fastSpeedUp() {
        return port / fast;
    }
}
