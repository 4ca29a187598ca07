package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.floats;
import static dev.cortado.compiler.Tabulate.ints;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.cortado.GpuArray;
import dev.cortado.testing.DeviceTest;
import java.util.SplittableRandom;
import java.util.function.IntBinaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** References whose object, class or nullness depends on the data. */
class ChoiceTest extends DeviceTest {
    private final int[] a = in.ints(N, -50, 50);
    private final float[] x = in.floats(N);

    record Hit(int index, float distance) {}

    record Path(Hit first, Hit last) {}

    sealed interface Shape {
        float area();
    }

    record Square(float side) implements Shape {
        @Override
        public float area() {
            return side * side;
        }
    }

    record Box(float width, float height) implements Shape {
        @Override
        public float area() {
            return width * height;
        }
    }

    enum Sign {
        NEGATIVE,
        ZERO,
        POSITIVE;

        static Sign of(int value) {
            return value < 0 ? NEGATIVE : value == 0 ? ZERO : POSITIVE;
        }
    }

    static final class Counter {
        int count;
    }

    Hit hit(int index) {
        return a[index] > 20 ? new Hit(index, x[index]) : null;
    }

    @Test
    void aHelperReturnsARecordOrNull() {
        same(() -> floats(N, i -> {
            Hit hit = hit(i);
            return hit == null ? -1 : hit.distance() + hit.index();
        }));
    }

    @Test
    void usingTheNullFaults() {
        sameFault(NullPointerException.class, () -> floats(N, i -> hit(i).distance()));
    }

    @Test
    void theBestSoFarStartsAsNull() {
        same(() -> ints(N - 8, i -> {
            Hit best = null;
            for (int k = 0; k < 8; k++) {
                Hit hit = hit(i + k);
                if (hit != null && (best == null || hit.distance() < best.distance())) best = hit;
            }
            return best == null ? -1 : best.index();
        }));
    }

    @Test
    void nullableFieldsAreCarriedRoundALoop() {
        same(() -> ints(N - 5, i -> {
            Path path = new Path(null, null);
            for (int k = 0; k < 5; k++) {
                path = new Path(path.first() == null ? hit(i + k) : path.first(), hit(i + k));
            }
            return (path.first() == null ? -1 : path.first().index()) * 3 + (path.last() == null ? 0 : 1);
        }));
    }

    @Test
    void eachIterationChoosesAClass() {
        same(() -> floats(N, i -> {
            Shape shape = a[i] < 0 ? new Square(x[i]) : new Box(x[i], a[i]);
            return shape instanceof Box box ? box.height() + shape.area() : shape.area();
        }));
    }

    @Test
    void aLoopChangesTheClass() {
        same(() -> floats(N, i -> {
            Shape shape = new Square(x[i]);
            for (int k = 0; k < (a[i] & 3); k++) {
                shape = shape instanceof Square square ? new Box(square.side(), k + 2) : new Square(shape.area());
            }
            return shape.area();
        }));
    }

    @Test
    void aShortArrayOfObjectsIsPassedIn() {
        Shape[] scene = {new Square(2), new Box(3, 4), null, new Square(5)};
        same(() -> floats(N, i -> {
            float total = 0;
            for (Shape shape : scene) total += shape == null ? 1 : shape.area() * x[i];
            return total;
        }));
    }

    @Test
    void aFunctionIsChosenByTheData() {
        IntBinaryOperator passedIn = (p, q) -> p * q;
        same(() -> ints(N, i -> {
            int bias = a[i];
            IntBinaryOperator operator = bias < -9 ? Math::max : bias < 9 ? passedIn : (p, q) -> p - q + bias;
            return operator.applyAsInt(i, 500);
        }));
    }

    @Test
    void aWriteReachesTheChosenObjectOnly() {
        same(() -> ints(N - 6, i -> {
            Counter even = new Counter();
            Counter odd = new Counter();
            for (int k = 0; k < 6; k++) {
                Counter chosen = a[i + k] % 2 == 0 ? even : odd;
                chosen.count += k;
            }
            return even.count * 100 + odd.count;
        }));
    }

    @Test
    void mutableObjectsSwapPlaces() {
        same(() -> ints(N, i -> {
            Counter front = new Counter();
            Counter back = new Counter();
            for (int k = 0; k < (a[i] & 7); k++) {
                front.count += k + i;
                Counter held = front;
                front = back;
                back = held;
            }
            return front.count * 3 - back.count;
        }));
    }

    @Test
    void aLoopThatMakesTwoNamesMeanOneObjectIsNeverMiscounted() {
        sameOrRefused(() -> ints(N, i -> {
            Counter first = new Counter();
            Counter second = new Counter();
            for (int k = 0; k < 4; k++) {
                first.count++;
                second.count += 10;
                if (a[i] > k) second = first;
            }
            return first.count * 1000 + second.count;
        }));
    }

    @Test
    void enumsAreChosenComparedAndSwitchedOn() {
        same(() -> ints(N - 1, i -> {
            Sign sign = Sign.of(a[i]);
            int base = switch (sign) {
                case NEGATIVE -> 3;
                case ZERO -> 5;
                case POSITIVE -> 7;
            };
            return sign == Sign.of(a[i + 1]) ? base : -base;
        }));
    }

    @Test
    void anEnumIsLookedUpByItsOrdinal() {
        same(() -> ints(N, i -> Sign.values()[i % 3] == Sign.of(a[i]) ? 1 : 0));
    }

    @Test
    void eachIterationHasItsOwnRandomNumbers() {
        same(() -> ints(N, i -> new SplittableRandom(i).nextInt(10 + i)));
    }

    @Test
    void aMessageIsChosenByTheData() {
        sameFault(IllegalArgumentException.class, () -> ints(N, i -> {
            if (Math.abs(a[i]) > 45) throw new IllegalArgumentException(a[i] < 0 ? "too low" : a[i] + " is too high");
            return a[i];
        }));
    }

    @Test
    void aBoxMayBeNull() {
        same(() -> ints(N, i -> {
            Integer found = a[i] > 0 ? Integer.valueOf(a[i]) : null;
            return found != null ? found : 0;
        }));
    }

    @ParameterizedTest
    @ValueSource(ints = {-1_000_000, 1_000_000})
    void theResultMayBeNullOrAnEnum(int limit) {
        same(() -> {
            int total = IntArrays.sum(a);
            return total < limit ? new Hit(total, 1) : null;
        });
        same(() -> Sign.of(IntArrays.sum(a) + limit));
    }

    @Test
    void gpuArraysSwapBetweenTimeSteps() {
        try (GpuArray<int[]> first = GpuArray.wrap(a); GpuArray<int[]> second = GpuArray.allocate(int[].class, N)) {
            gpu.launch(() -> {
                GpuArray<int[]> now = first;
                GpuArray<int[]> next = second;
                for (int step = 0; step < 3; step++) {
                    int[] from = now.array();
                    int[] to = next.array();
                    for (int i = 0; i < N; i++) to[i] = from[N - 1 - i] + 1;
                    GpuArray<int[]> held = now;
                    now = next;
                    next = held;
                }
            });
            assertArrayEquals(ints(N, i -> a[N - 1 - i] + 3), second.toHost().get());
        }
    }
}
