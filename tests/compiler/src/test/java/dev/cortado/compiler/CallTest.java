package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.floats;
import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

/** Helpers, lambdas and method references, the JDK's own among them. */
class CallTest extends DeviceTest {
    private static final int[] TABLE = ints(N, i -> i * i);

    private final int[] a = in.ints(N);

    static int[] negatedTable() {
        return ints(TABLE.length, i -> -TABLE[i]);
    }

    int[] halved() {
        return ints(a.length, i -> a[i] / 2);
    }

    @Test
    void methodReferencesAsTheWork() {
        same(CallTest::negatedTable);
        same(this::halved);
    }

    private int[] map(IntUnaryOperator function) {
        return ints(N, i -> function.applyAsInt(a[i]));
    }

    private int lookUp(int key) {
        return a[key & 1023];
    }

    @Test
    void methodReferencesAsArguments() {
        same(() -> map(Integer::reverse));
        same(() -> map(this::lookUp));
    }

    static IntUnaryOperator adder(int amount) {
        return v -> v + amount;
    }

    @Test
    void lambdasThatAreReturnedAndComposed() {
        same(() -> map(adder(a.length).andThen(v -> v * v).compose(adder(-3))));
        same(() -> ints(N, i -> adder(i).applyAsInt(a[i])));
    }

    @Test
    void aGenericFunctionBoxesItsValues() {
        same(() -> {
            Function<Integer, Long> square = v -> (long) v * v;
            return longs(N, i -> square.apply(a[i]));
        });
    }

    interface Step extends IntUnaryOperator, Serializable {}

    private GpuSupplier<int[]> mapping(IntUnaryOperator function) {
        return () -> map(function);
    }

    @Test
    void capturedSerializableLambdasAtOneCallSite() {
        int mask = a[1];
        same(mapping((Step) v -> v ^ mask));
        same(mapping((Step) v -> v - 1));
    }

    @Test
    void aCapturedPlainLambda() {
        same(mapping(v -> v + 2));
    }

    @Test
    void aCapturedAnonymousClass() {
        int shift = a.length % 7;
        same(mapping(new IntUnaryOperator() {
            @Override
            public int applyAsInt(int v) {
                return lookUp(v) >> shift;
            }
        }));
    }

    static void repeat(int n, IntConsumer body) {
        for (int i = 0; i < n; i++) body.accept(i);
    }

    @Test
    void aNestBuiltFromLambdas() {
        int side = a.length / 40;
        sameEffect(() -> repeat(side, y -> repeat(side, x -> a[y * side + x] += x * y)));
    }

    static int largest(int... values) {
        int largest = values[0];
        for (int v : values) largest = Math.max(largest, v);
        return largest;
    }

    @Test
    void varargs() {
        same(() -> ints(N, i -> largest(a[i], i, 500) + largest(i)));
    }

    @Test
    void aHelperWithALoopOfItsOwnRunsWithinAnIteration() {
        int[] few = in.ints(9);
        same(() -> ints(N, i -> IntArrays.sum(few) * i));
    }

    @Test
    void pureMethodsOfTheJdk() {
        int[] sorted = ints(200, i -> 3 * i);
        same(() -> map(v -> Arrays.binarySearch(sorted, v % 700)));
        same(() -> map(v -> Byte.toUnsignedInt((byte) v) + Boolean.compare(v > 0, v % 2 == 0)));
        same(() -> map(v -> Character.isSurrogate((char) v) ? 1 : Character.charCount(v)));
    }

    @Test
    void assertionsThatHold() {
        same(() -> map(v -> {
            assert v != 12_345 : "reserved";
            return v + 1;
        }));
    }

    @Test
    void requireNonNull() {
        int[] none = null;
        same(() -> IntArrays.sum(Objects.requireNonNull(a)));
        sameFault(NullPointerException.class, () -> IntArrays.sum(Objects.requireNonNull(none)));
    }

    @Test
    void newValuesAndSizesReuseTheCompiledCode() {
        explainsFirst = false;
        long compilations = -1;
        for (int n : new int[] {N, 5, 300}) {
            float scale = n / 7f;
            same(() -> floats(n, i -> i * scale));
            if (compilations < 0) compilations = gpu.stats().compilations();
        }
        assertEquals(compilations, gpu.stats().compilations());
    }
}
