package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuGraph;
import dev.cortado.GpuRunnable;
import dev.cortado.GpuStream;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Where a loop has several schedules, a graph gets one in which the host does not wait. */
class CapturedScheduleTest extends DeviceTest {
    private final int n = in.opaque(200);
    private final int width = in.opaque(8);
    private final double[] x = in.doubles(n * width);

    private void replaysAsOnTheJvm(double[] first, Function<double[], GpuRunnable> workOn) {
        double[] expected = first.clone(), actual = first.clone();
        String report = gpu.explain(workOn.apply(actual)).toString();
        assertTrue(report.contains("graph: nothing"), report);
        try (GpuStream stream = gpu.newStream(); GpuGraph graph = stream.capture(workOn.apply(actual))) {
            for (int replay = 0; replay < 2; replay++) {
                workOn.apply(expected).run();
                graph.replay().get();
                assertArrayEquals(expected, actual);
            }
        }
    }

    @Test
    void aTotalOverRows() {
        replaysAsOnTheJvm(new double[1], out -> () -> {
            double loss = 0;
            for (int i = 0; i < n; i++) {
                double sum = 0;
                for (int j = 0; j < width; j++) sum += x[i * width + j];
                loss += sum * sum;
            }
            out[0] = loss / n;
        });
    }

    @Test
    void aTotalOfFusedLoopsThatALaterLoopUses() {
        replaysAsOnTheJvm(new double[x.length], out -> () -> {
            double top = 0;
            for (int i = 0; i < out.length; i++) out[i] += x[i];
            for (int i = 0; i < out.length; i++) top = Math.max(top, out[i]);
            for (int i = 0; i < out.length; i++) out[i] /= top;
        });
    }

    @Test
    void anEliminationWhoseLastStepsHaveFewRows() {
        int size = in.opaque(40);
        replaysAsOnTheJvm(x, a -> () -> {
            for (int k = 0; k < size; k++) {
                for (int i = k + 1; i < size; i++) {
                    a[i * size + k] /= a[k * size + k];
                    double factor = a[i * size + k];
                    for (int j = k + 1; j < size; j++) a[i * size + j] -= factor * a[k * size + j];
                }
            }
        });
    }

    @Test
    void totalsWhoseTermsWouldBeCounted() {
        int[] starts = new int[n + 1], columns = in.ints(x.length, 0, 9);
        for (int i = 0; i < n; i++) starts[i + 1] = starts[i] + i % width;
        replaysAsOnTheJvm(new double[9], y -> () -> {
            for (int i = 0; i < n; i++) {
                for (int p = starts[i]; p < starts[i + 1]; p++) y[columns[p]] += x[p] * x[i];
            }
        });
    }

    @Test
    void scansAndScattersStartAfreshAtEachReplay() {
        replaysAsOnTheJvm(in.doubles(30_000), out -> () -> {
            int count = 0;
            for (int i = 0; i < out.length; i++) out[i] += count += i % 7;
        });
        int[] places = in.ints(x.length, 0, 100);
        replaysAsOnTheJvm(new double[100], out -> () -> {
            for (int i = 0; i < x.length; i++) out[places[i]] = x[i];
            for (int i = 1; i < out.length; i++) out[i] += out[i - 1];
        });
    }

    @Test
    void soDoWavefrontsAndPersistentKernels() {
        Schedules.force("wavefront");
        replaysAsOnTheJvm(in.doubles(n * n), out -> () -> {
            for (int i = 1; i < n; i++) {
                for (int j = 1; j < n; j++) out[i * n + j] += (out[i * n + j - 1] - out[(i - 1) * n + j]) / 4;
            }
        });
        Schedules.force("in one launch,persistent");
        replaysAsOnTheJvm(in.doubles(2000), out -> () -> {
            double most = 9;
            while (most > 1) {
                most = 0;
                for (int i = 0; i < out.length; i++) most = Math.max(most, out[i] = out[i] / 2 + i * 1e-4);
            }
        });
    }
}
