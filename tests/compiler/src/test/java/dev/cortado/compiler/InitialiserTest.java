package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Which classes work initialises, and that it sees what their initialisers did. Each test has classes of its own, and
 * none uses {@code same}, whose run on the JVM would initialise them first.
 */
class InitialiserTest extends DeviceTest {
    private static final List<String> INITIALISED = new ArrayList<>();

    static int note(String name) {
        INITIALISED.add(name);
        return 1;
    }

    @BeforeEach
    void forgetEarlierTests() {
        INITIALISED.clear();
    }

    static final class Tables {
        static final int[] SQUARES = new int[16];
        static final int[][] ROWS = {{1}, {2}};
        static int scale = 1;
        static int offset;
        static IntUnaryOperator operator = v -> v;
        static int[] replaced = {1};
        static Settings settings = new Settings();
    }

    static final class Settings {
        int bias;
    }

    static final class Squares {
        static {
            for (int i = 0; i < 16; i++) Tables.SQUARES[i] = i * i;
        }

        static int of(int x) {
            return Tables.SQUARES[x & 15];
        }
    }

    @Test
    void aStaticCallRunsTheInitialiserThatFillsAnotherClassesArray() {
        explainsFirst = false;
        GpuSupplier<int[]> work = () -> ints(N, i -> Squares.of(i));
        int[] expected = ints(N, i -> (i & 15) * (i & 15));
        assertArrayEquals(expected, gpu.submit(work).get());
        assertArrayEquals(expected, gpu.submit(work).get());
        assertEquals(1, gpu.stats().compilations());
    }

    static class Unit {
        int convert(int x) {
            return x * Tables.scale;
        }
    }

    static final class Decimetres extends Unit {
        static {
            Tables.scale = 10;
        }
    }

    @Test
    void newRunsTheInitialiserThatSetsAnotherClassesField() {
        assertEquals(30, gpu.submit(() -> ints(N, i -> new Decimetres().convert(i))).get()[3]);
    }

    static final class Referred {
        static final int MARK = note("Referred");

        static int next(int x) {
            return x + 1;
        }
    }

    static final class Constructed {
        static final int MARK = note("Constructed");

        final int value;

        Constructed(int value) {
            this.value = value;
        }
    }

    static final class NeverCalled {
        static final int MARK = note("NeverCalled");

        static int next(int x) {
            return x + 1;
        }
    }

    @Test
    void aMethodOrConstructorReferenceInitialisesWhenItIsCalled() {
        IntFunction<Constructed> passedIn = Constructed::new;
        int[] result = gpu.submit(() -> {
            IntUnaryOperator next = Referred::next, unused = NeverCalled::next;
            return ints(N, i -> passedIn.apply(next.applyAsInt(i)).value);
        }).get();
        assertArrayEquals(ints(N, i -> i + 1), result);
        assertEquals(List.of("Referred", "Constructed"), INITIALISED);
    }

    interface WithDefault {
        int MARK = note("WithDefault");

        default int one() {
            return 1;
        }
    }

    interface WithoutDefault extends WithDefault {
        int MARK = note("WithoutDefault");
    }

    static class Parent {
        static final int MARK = note("Parent");
    }

    static final class Child extends Parent implements WithoutDefault {
        static final int MARK = note("Child");
    }

    @Test
    void superclassesAndInterfacesWithDefaultMethodsComeFirst() {
        assertEquals(1, gpu.submit(() -> new Child().one()).get());
        assertEquals(List.of("Parent", "WithDefault", "Child"), INITIALISED);
    }

    interface Step {
        int MARK = note("Step");

        int apply(int x);

        default int twice(int x) {
            return apply(apply(x));
        }
    }

    interface PlainStep extends Step {
        int MARK = note("PlainStep");
    }

    @Test
    void aNewLambdaInitialisesItsInterfacesWithDefaultMethods() {
        assertEquals(7, gpu.submit(() -> {
            PlainStep step = x -> x + 1;
            return step.twice(5);
        }).get());
        assertEquals(List.of("Step"), INITIALISED);
    }

    static class Declaring {
        static int field = note("Declaring");

        static int method() {
            return 2;
        }
    }

    static final class Named extends Declaring {
        static final int MARK = note("Named");
    }

    static final class OnlyMentioned {
        static final int CONSTANT = 4;
        static final int MARK = note("OnlyMentioned");
    }

    @Test
    void onlyTheClassThatDeclaresAMemberIsInitialised() {
        Object other = new Settings();
        assertEquals(9, gpu.submit(() -> Named.method() + Named.field + OnlyMentioned.CONSTANT
                + new OnlyMentioned[2].length + (other instanceof OnlyMentioned ? 100 : 0)).get());
        assertEquals(List.of("Declaring"), INITIALISED);
    }

    static final class Reconfigures {
        static {
            Tables.offset = 100;
            Tables.replaced = new int[] {20};
            Tables.ROWS[1] = new int[] {3, 4};
            Tables.settings.bias = 5000;
        }

        static int zero() {
            return 0;
        }
    }

    @Test
    void whatIsReadBeforeAnInitialiserIsReadAgainAfterIt() {
        Settings captured = Tables.settings;
        assertEquals(5124, gpu.submit(() -> {
            int early = Tables.offset + Tables.replaced[0] + Tables.ROWS[1][0] + captured.bias;
            return early * Reconfigures.zero() + Tables.offset + Tables.replaced[0] + Tables.ROWS[1][1] + captured.bias;
        }).get());
    }

    static final class Installs {
        static {
            Tables.operator = v -> Installed.negate(v);
        }

        static int zero() {
            return 0;
        }
    }

    static final class Installed {
        static final int MARK = note("Installed");

        static int negate(int v) {
            return -v;
        }
    }

    @Test
    void anInitialiserMayChangeWhichCodeRuns() {
        int[] result = gpu.submit(() -> {
            int zero = Tables.operator.applyAsInt(0) + Installs.zero();
            return ints(N, i -> Tables.operator.applyAsInt(i) + zero);
        }).get();
        assertArrayEquals(ints(N, i -> -i), result);
        assertEquals(List.of("Installed"), INITIALISED);
    }

    static final class InStage {
        static final int MARK = note("InStage");

        static int[] doubled(int[] a) {
            return ints(a.length, i -> 2 * a[i]);
        }
    }

    static final class ByReflection {
        static final int MARK = note("ByReflection");

        static int[] count(int n) {
            return ints(n, i -> i);
        }
    }

    @Test
    void stagesAndMethodsInitialiseToo() throws NoSuchMethodException {
        Method count = ByReflection.class.getDeclaredMethod("count", int.class);
        int[] doubled = gpu.<int[]>submitWithArgs(count, N).thenApplyGpu(InStage::doubled).get();
        assertArrayEquals(ints(N, i -> 2 * i), doubled);
        assertEquals(List.of("ByReflection", "InStage"), INITIALISED);
    }

    static final class Explained {
        static final int MARK = note("Explained");

        static int next(int x) {
            return x + 1;
        }
    }

    @Test
    void explainingInitialisesWhatASubmissionThenUses() {
        GpuSupplier<int[]> work = () -> ints(N, Explained::next);
        assertFalse(gpu.explain(work).ptx().isEmpty());
        assertTrue(INITIALISED.contains("Explained"));
        assertArrayEquals(ints(N, i -> i + 1), gpu.submit(work).get());
        assertEquals(List.of("Explained"), INITIALISED);
    }
}
