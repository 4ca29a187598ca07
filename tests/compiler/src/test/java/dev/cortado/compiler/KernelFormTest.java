package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;

/** A test of work that one form of kernel should be able to run. */
abstract class KernelFormTest extends DeviceTest {
    /** The work has the JVM's answer by default, and also with that form forced. */
    final void runsAs(String form, GpuSupplier<?> work) {
        same(work);
        force(form, work);
        same(work);
        Schedules.release();
    }

    /** The same for work that throws. */
    final void throwsAs(String form, Class<? extends Throwable> type, GpuSupplier<?> work) {
        sameFault(type, work);
        force(form, work);
        sameFault(type, work);
        Schedules.release();
    }

    /** The work has the JVM's answer, and its report says this. */
    final void runsSaying(String words, GpuSupplier<?> work) {
        String report = gpu.explain(work).toString();
        assertTrue(report.contains(words), report);
        same(work);
    }

    private void force(String form, GpuSupplier<?> work) {
        Schedules.force(form + (form.equals("scan") ? ",in parallel" : form.equals("wavefront") ? ""
                : ",in one launch"));
        String report = gpu.explain(work).toString();
        assertTrue(report.contains("_" + form), report);
    }

    /** Rows that make every factorisation succeed: symmetric, with a large diagonal. */
    final double[][] dominant(int n) {
        double[][] a = new double[n][];
        for (int i = 0; i < n; i++) {
            a[i] = in.doubles(n);
            for (int j = 0; j < i; j++) a[i][j] = a[j][i];
            a[i][i] += n;
        }
        return a;
    }

    static double[] flat(double[][] rows) {
        return java.util.Arrays.stream(rows).flatMapToDouble(java.util.Arrays::stream).toArray();
    }
}
