package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.floats;
import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.GpuException.Reason;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Arrays that one iteration makes for itself. */
class PrivateArrayTest extends DeviceTest {
    private final int[] a = in.ints(N);

    /** Sorts each run of {@code size} elements in one buffer, of which it first fills {@code filled}. */
    static int[] medians(int[] a, int size, int filled) {
        int[] out = new int[a.length - size];
        int[] window = new int[size];
        for (int i = 0; i < out.length; i++) {
            for (int k = 0; k < filled; k++) window[k] = a[i + k];
            for (int k = 1; k < size; k++) {
                int value = window[k], at = k;
                for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
                window[at] = value;
            }
            out[i] = window[size / 2];
        }
        return out;
    }

    @Test
    void aStateThatOnlyTheTimeStepsUseIsNoScratchArray() {
        int[] sources = in.ints(40), history = new int[9];
        same(() -> {
            int[] state = new int[sources.length];
            for (int t = 0; t < history.length; t++) {
                state[0] = t;
                for (int i = 1; i < state.length; i++) state[i] = state[i] * 3 + sources[i];
                int total = 0;
                for (int value : state) total += value;
                history[t] = total;
            }
            return history;
        });
    }

    @Test
    void aBufferAllocatedBeforeTheLoopIsPrivateWhileNoIterationReadsAnothers() {
        int[] values = in.ints(N);
        int size = values.length % 10 + 6;
        same(() -> medians(values, size, size));
        same(() -> medians(values, 5, 5));
        refused(Reason.LOOP_DEPENDENCE, () -> medians(values, size, size - 1));
    }

    @Test
    void everyTypeStartsAtZeroInEveryIteration() {
        same(() -> doubles(N, i -> {
            byte[] b = new byte[3];
            char[] c = new char[3];
            long[] l = new long[3];
            float[] f = new float[3];
            boolean[] z = new boolean[3];
            int at = a[i] & 1;
            b[at] += i;
            c[at] -= i;
            l[at] += a[i];
            f[at] += 0.5f;
            z[at] = !z[at];
            return z[i % 3] ? b[i % 2] + c[0] : l[1] + f[0];
        }));
    }

    @Test
    void anArrayInAnInnerLoopIsZeroedEachTime() {
        same(() -> ints(N, i -> {
            int total = 0;
            for (int k = 0; k < 6; k++) {
                int[] marks = new int[4];
                marks[a[i] >> k & 3] += k;
                total = total * 3 + marks[1];
            }
            return total;
        }));
    }

    @Test
    void aMedianByInsertionSort() {
        same(() -> ints(N - 4, i -> {
            int[] window = {a[i], a[i + 1], a[i + 2], a[i + 3], a[i + 4]};
            for (int k = 1; k < window.length; k++) {
                int held = window[k], j = k;
                for (; j > 0 && window[j - 1] > held; j--) window[j] = window[j - 1];
                window[j] = held;
            }
            return window[2];
        }));
    }

    static float[] cross(float[] u, float[] v) {
        return new float[] {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
    }

    @Test
    void helpersPassAndReturnThem() {
        float[] axis = in.floats(3);
        same(() -> floats(N, i -> cross(cross(new float[] {i, 1, a[i]}, axis), axis)[i % 3]));
    }

    @Test
    void twoOfThemSwapRoles() {
        same(() -> ints(N, i -> {
            int[] row = {1, 0, 0, 0, 0, 0}, next = new int[6];
            for (int k = 0; k < i % 7; k++) {
                for (int j = 0; j < 6; j++) next[j] = row[j] + (j > 0 ? row[j - 1] : 0);
                int[] held = row;
                row = next;
                next = held;
            }
            return row[i % 6];
        }));
    }

    @Test
    void anArrayOutlivesTheRoundThatMadeIt() {
        sameOrRefused(() -> ints(N, i -> {
            int[] pair = {0, 1};
            for (int k = 0; k < i % 9; k++) {
                int[] next = new int[2];
                next[0] = pair[1];
                next[1] = pair[0] + pair[1];
                pair = next;
            }
            return pair[i & 1];
        }));
    }

    @Test
    void fillCopyAndCloneWithinAnIteration() {
        same(() -> ints(N - 3, i -> {
            int[] window = new int[6];
            Arrays.fill(window, i);
            System.arraycopy(a, i, window, 1, 3);
            int[] copy = window.clone();
            copy[2]++;
            return copy[i % 6] - window[(i + 1) % 6];
        }));
    }

    @Test
    void theirSubscriptsAreChecked() {
        sameFault(ArrayIndexOutOfBoundsException.class, () -> ints(N, i -> new int[] {1, 2, 3}[i / 200]));
    }

    @ParameterizedTest
    @ValueSource(ints = {4, -1})
    void aSizeKnownOnlyAtSubmit(int size) {
        sameOrRefused(() -> ints(N, i -> {
            int[] scratch = new int[size];
            scratch[i % size] = i;
            return scratch[1];
        }));
    }
}
