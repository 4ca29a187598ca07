package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.floats;
import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Fields, records and small objects that never leave the work. */
class ObjectTest extends DeviceTest {
    private static final float[] TAPS = {0.25f, 0.5f, 0.25f};
    private static int gain = 3;

    private final float[] samples = in.floats(N);

    record Complex(double re, double im) {
        static final Complex I = new Complex(0, 1);

        Complex times(Complex other) {
            return new Complex(re * other.re - im * other.im, re * other.im + im * other.re);
        }
    }

    static final class Xorshift {
        private long state;

        Xorshift(long seed) {
            state = seed * 0x9e3779b97f4a7c15L | 1;
        }

        long next() {
            state ^= state << 13;
            state ^= state >>> 7;
            return state ^= state << 17;
        }
    }

    @Test
    void aRecordIsCarriedRoundAnInnerLoop() {
        same(() -> doubles(N, i -> {
            Complex z = new Complex(samples[i], 0.5);
            for (int k = 0; k < i % 5; k++) z = k == 2 ? z.times(Complex.I) : z.times(z);
            return z.re() - z.im();
        }));
    }

    @Test
    void aMutableObjectPerIteration() {
        same(() -> longs(N, i -> {
            Xorshift random = new Xorshift(i);
            while (random.next() % 3 != 0) random.next();
            return random.state;
        }));
    }

    @Test
    void twoNamesForOneObject() {
        same(() -> longs(N, i -> {
            Xorshift first = new Xorshift(i), second = first;
            second.next();
            return first.next();
        }));
    }

    @Test
    void aMutableObjectChosenByABranch() {
        sameOrRefused(() -> longs(N, i -> {
            Xorshift first = new Xorshift(i), second = new Xorshift(-i);
            (i % 3 == 0 ? first : second).next();
            return first.state - second.state;
        }));
    }

    @Test
    void aMutableObjectSharedByAllIterations() {
        Xorshift shared = new Xorshift(1);
        sameOrRefused(() -> longs(N, i -> shared.next()));
        sameOrRefused(() -> {
            Xorshift local = new Xorshift(1);
            return longs(N, i -> local.next());
        });
    }

    @Test
    void staticFieldsAndTablesAreReadAtEachSubmit() {
        GpuSupplier<float[]> work = () -> floats(N, i -> samples[i] * TAPS[i % 3] * gain);
        same(work);
        gain++;
        TAPS[1] *= 2;
        same(work);
    }

    static class Signal {
        float[] data;
        float offset;
        Signal next;

        Signal(float[] data) {
            this.data = data;
        }

        float at(int i) {
            return data[i] + offset;
        }
    }

    static final class Rectified extends Signal {
        Rectified(float[] data) {
            super(data);
        }

        @Override
        float at(int i) {
            return Math.abs(super.at(i) - 0.5f);
        }
    }

    private static GpuSupplier<float[]> render(Signal signal) {
        return () -> floats(signal.data.length, signal::at);
    }

    @Test
    void instanceFieldsAreReadAtEachSubmit() {
        Signal signal = new Signal(samples);
        same(render(signal));
        signal.offset = 9;
        signal.data = in.floats(77);
        same(render(signal));
    }

    @Test
    void oneCallSiteFollowsTheReceiversClass() {
        same(render(new Signal(samples)));
        same(render(new Rectified(samples)));
        same(render(new Signal(samples)));
    }

    @Test
    void aChainOfFieldsThatMayEndInNull() {
        Signal head = new Signal(samples);
        GpuSupplier<float[]> careless = () -> floats(N, i -> head.next.at(i));
        GpuSupplier<float[]> careful = () -> floats(N, i -> head.next == null ? head.at(i) : head.next.at(i));
        sameFault(NullPointerException.class, careless);
        same(careful);
        head.next = new Rectified(in.floats(N));
        same(careless);
        same(careful);
    }

    @Test
    void aFieldOfACapturedObjectIsWritten() {
        Signal signal = new Signal(samples);
        sameOrRefused(() -> signal.offset = floats(N, signal::at)[7]);
    }

    sealed interface Shape {
        default float doubled(float size) {
            return 2 * area(size);
        }

        float area(float size);
    }

    record Square() implements Shape {
        @Override
        public float area(float size) {
            return size * size;
        }
    }

    record Ring(float hole) implements Shape {
        @Override
        public float area(float size) {
            return 3.14f * (size * size - hole);
        }
    }

    @Test
    void interfacesDefaultMethodsAndTypeTests() {
        for (Shape shape : List.of(new Square(), new Ring(0.1f))) {
            same(() -> floats(N, i -> shape.doubled(samples[i]) + (shape instanceof Ring ring ? ring.hole() : 0)));
        }
    }

    @Test
    void aClassChosenByEachIteration() {
        sameOrRefused(() -> floats(N, i -> (i % 2 == 0 ? new Square() : new Ring(i)).area(samples[i])));
    }

    @Test
    void aFailingCast() {
        Shape shape = new Square();
        sameOrRefused(() -> floats(N, i -> ((Ring) shape).hole()));
    }

    enum Mode { ADD, SCALE, KEEP }

    @Test
    void aSwitchOnACapturedEnum() {
        for (Mode mode : Mode.values()) {
            same(() -> floats(N, i -> switch (mode) {
                case ADD -> samples[i] + 1;
                case SCALE -> samples[i] * 2;
                default -> mode == Mode.KEEP ? samples[i] : 0;
            }));
        }
    }

    @Test
    void boxesComeAndGo() {
        Integer boxed = 1000;
        same(() -> doubles(N, i -> {
            Double half = i / 2.0;
            return half + boxed;
        }));
    }

    record Summary(Complex mean, float[] input, int[] signs, boolean empty, char grade) {}

    @Test
    void aResultOfNestedRecordsAndArrays() {
        same(() -> {
            int[] signs = ints(N, i -> samples[i] > 0.5f ? 1 : -1);
            return new Summary(new Complex(IntArrays.sum(signs), samples[0]), samples, signs, N == 0, 'b');
        });
    }

    record Positive(int value) {
        Positive {
            if (value <= 0) throw new IllegalArgumentException("not positive");
            value *= 2;
        }
    }

    @Test
    void aCompactConstructorRunsExactlyOnce() {
        same(() -> new Positive(IntArrays.sum(ints(N, i -> i))));
        sameFault(IllegalArgumentException.class, () -> ints(N, i -> new Positive(500 - i).value()));
    }
}
