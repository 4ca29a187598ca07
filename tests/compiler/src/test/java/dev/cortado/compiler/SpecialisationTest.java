package dev.cortado.compiler;

import static dev.cortado.compiler.UnreachedCodeTest.map;
import static dev.cortado.compiler.UnreachedCodeTest.onHost;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Reason;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

/** Work is compiled for the present values of its flags, classes and option strings, and never for its sizes. */
class SpecialisationTest extends DeviceTest {
    private static boolean verbose;

    enum Mode { ADD, DOUBLE, NEGATE, HALVE, ON_HOST }

    interface Shape {}

    record Dot(int at) implements Shape {}

    record Wall(int at) implements Shape {}

    private final int[] values = in.ints(N, 0, 1000);

    private GpuSupplier<int[]> mapping(IntUnaryOperator f) {
        int[] a = values;
        return () -> map(a, new int[a.length], f);
    }

    private void runsWithNothingToRefuse(IntUnaryOperator f) {
        sameInLaunches(1, mapping(f));
        String text = gpu.explain(mapping(f)).toString();
        assertFalse(text.contains("refused"), text);
    }

    private void refusedAtOnce(IntUnaryOperator f) {
        assertEquals(Reason.EXCLUDED, assertThrows(GpuException.class, () -> gpu.submit(mapping(f))).getReason());
    }

    @Test
    void aStaticSwitch() {
        IntUnaryOperator f = value -> verbose ? onHost(value) : value + 1;
        for (int round = 0; round < 2; round++) {
            verbose = true;
            refusedAtOnce(f);
            verbose = false;
            runsWithNothingToRefuse(f);
        }
    }

    private static IntUnaryOperator byLevel(int level, int options) {
        return value -> level > 2 || (options & 4) != 0 ? onHost(value) : value + 1;
    }

    @Test
    void aLevelAndAMask() {
        runsWithNothingToRefuse(byLevel(1, 3));
        refusedAtOnce(byLevel(3, 3));
        refusedAtOnce(byLevel(1, 4));
    }

    private static IntUnaryOperator byMode(Mode mode) {
        return value -> switch (mode) {
            case ADD -> value + 1;
            case DOUBLE -> 2 * value;
            case NEGATE -> -value;
            case HALVE -> value / 2;
            case ON_HOST -> onHost(value);
        };
    }

    @Test
    void anEnum() {
        for (Mode mode : List.of(Mode.ADD, Mode.HALVE, Mode.NEGATE)) {
            runsWithNothingToRefuse(byMode(mode));
            runsWithNothingToRefuse(value -> mode == Mode.ON_HOST ? onHost(value) : value);
        }
        refusedAtOnce(byMode(Mode.ON_HOST));
    }

    @Test
    void aFlagThatChoosesBetweenReferencesOfDifferentKinds() {
        for (boolean wide : new boolean[] {false, true}) {
            int[] ints = in.ints(4);
            long[] longs = in.longs(5);
            runsWithNothingToRefuse(value -> value + Array.getLength(wide ? longs : ints));
        }
    }

    @Test
    void aFlagThatTurnsOffADependence() {
        int[] state = {1};
        for (boolean chained : new boolean[] {false, true, false}) {
            GpuSupplier<int[]> work = mapping(value -> chained ? state[0] = state[0] * state[0] + value : value);
            if (chained) {
                refused(Reason.LOOP_DEPENDENCE, work);
            } else {
                same(work);
            }
        }
    }

    @Test
    void sizesAndHarmlessFlagsShareOneCompilation() {
        explainsFirst = false;
        for (int n = 1; n < 6; n++) {
            int size = n;
            boolean odd = n % 2 == 1;
            same(mapping(value -> size > 9 ? onHost(value) : odd ? value % size : value));
        }
        assertEquals(1, gpu.stats().compilations());
    }

    @Test
    void aFlagFromAnEarlierStageIsLeftToTheData() {
        int[] a = values;
        int[] result = gpu.submit(() -> Arrays.hashCode(map(a, new int[a.length], value -> 0)) == 0)
                .thenApplyGpu(isZero -> map(a, new int[a.length], value -> isZero ? onHost(value) : value))
                .get();
        assertEquals(a[7], result[7]);
    }

    @Test
    void classes() {
        for (Class<?> type : List.of(Dot.class, Shape.class, int.class, int[].class, Wall[].class)) {
            Object shape = new Dot(1);
            runsWithNothingToRefuse(value -> value
                    + (type == Dot.class ? 1 : 0)
                    + (type.isAssignableFrom(shape.getClass()) ? 2 : 0)
                    + (type.isInstance(new Wall(value)) ? 4 : 0)
                    + (type.isArray() ? 8 : 0)
                    + (type.isPrimitive() ? 16 : 0)
                    + (type.getComponentType() == int.class ? 32 : 0)
                    + (Wall.class.equals(type.getComponentType()) ? 64 : 0)
                    + type.getName().length() * 128);
        }
    }

    @Test
    void theClassOfAnObjectThatTheDataChoose() {
        same(mapping(value -> {
            Shape shape = value % 3 == 0 ? new Dot(value) : new Wall(value);
            return shape.getClass() == Dot.class ? Dot.class.cast(shape).at() : -1;
        }));
    }

    @Test
    void aLambdaHasNoKnownClass() {
        sameOrRefused(mapping(value -> {
            IntUnaryOperator f = other -> other + value;
            return f.getClass() == (Class<?>) IntUnaryOperator.class ? 1 : 0;
        }));
    }

    @Test
    void arraysOfAKnownClass() {
        int[] a = values;
        int negative = in.opaque(-2);
        same(() -> map(a, (int[]) Array.newInstance(a.getClass().getComponentType(), a.length), value -> -value));
        same(() -> {
            int[][] rows = (int[][]) Array.newInstance(int.class, 3, a.length);
            for (int[] row : rows) map(a, row, value -> value + 1);
            return rows;
        });
        runsWithNothingToRefuse(value -> {
            Dot[] dots = (Dot[]) Array.newInstance(Dot.class, 2);
            dots[1] = new Dot(value);
            return dots[1].at();
        });
        sameFault(NegativeArraySizeException.class, () -> Array.newInstance(long.class, negative));
    }

    @Test
    void optionsGivenByName() {
        for (String name : List.of("linear", "CUBIC", " Sinc ", "Aa", "BB", "")) {
            runsWithNothingToRefuse(value -> value
                    + (name.equals("linear") ? 1 : 0)
                    + ("cubic".equalsIgnoreCase(name) ? 2 : 0)
                    + (name.startsWith("CU") ? 4 : 0)
                    + switch (name.trim().toLowerCase(Locale.ROOT)) {
                        case "sinc" -> 8;
                        case "cubic" -> 16;
                        default -> 0;
                    }
                    + switch (name) {
                        case "Aa" -> 32;
                        case "BB" -> 64;
                        case "slow" -> onHost(value);
                        default -> name.toUpperCase().hashCode();
                    });
        }
    }

    @Test
    void halvesOfSurrogatePairsAreNotConfused() {
        String half = "\ud800";
        String other = new String(new char[] {0xd801});
        sameOrRefused(mapping(value -> other.equals(half) || other.equals("?") ? 1 : other.hashCode()));
    }

    @Test
    void literals() {
        runsWithNothingToRefuse(value -> "AC€T".indexOf('T') + (value % 2 == 0 ? "ab" : "c").length());
        runsWithNothingToRefuse(value -> value + "xyz".charAt(1) + "xyz".substring(1).compareTo("y"));
    }
}
