package dev.cortado;

import static dev.cortado.Kernels.ramp;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Long arrays and lists of objects under {@code keep}. */
class KeptObjectsTest extends KeepFixture {
    private final World world = new World();
    private final World twin = new World();

    static final class Vec {
        int x;
        int y;
    }

    static final class Body {
        final Vec at = new Vec();
        final int[] trail = new int[3];
        int speed;
        Settings settings;

        void move() {
            at.x = at.x * 3 + speed;
            at.y -= speed++;
            trail[1] += at.x;
        }

        @Override
        public String toString() {
            return at.x + " " + at.y + " " + speed + Arrays.toString(trail);
        }
    }

    static final class Settings {
        int pull = 1;
    }

    static final class World {
        final Settings settings = new Settings();
        final List<Body> bodies = new ArrayList<>();
        final Body sun;

        World() {
            IntStream.range(0, 200).forEach(this::add);
            sun = bodies.get(7);
        }

        void add(int speed) {
            Body body = new Body();
            body.speed = speed;
            body.settings = settings;
            bodies.add(body);
        }

        void step() {
            for (Body body : bodies) body.move();
        }

        void pull() {
            for (Body body : bodies) body.speed += body.settings.pull;
        }
    }

    sealed interface Shape {}

    record Disc(int radius, String name) implements Shape {}

    record Box(int width, int height) implements Shape {}

    record Layer(int[] weights, int[] bias) {}

    private static long total(List<Body> bodies) {
        long total = 0;
        for (Body body : bodies) total += body.at.x + body.speed;
        return total;
    }

    private static int area(Shape[] shapes) {
        int area = 0;
        for (Shape shape : shapes) {
            if (shape instanceof Disc disc) area += disc.radius() * disc.name().length();
            if (shape instanceof Box box) area += box.width() * box.height();
        }
        return area;
    }

    private static int forward(Layer[] layers, int[] x, int[] y) {
        for (Layer layer : layers) {
            for (int i = 0; i < y.length; i++) {
                int sum = layer.bias()[i];
                for (int j = 0; j < x.length; j++) sum += layer.weights()[i * x.length + j] * x[j];
                y[i] = sum;
            }
            System.arraycopy(y, 0, x, 0, x.length);
        }
        return Kernels.sum(x);
    }

    private void step() {
        World own = world;
        movesNothing(() -> gpu.launch(own::step).get());
        twin.step();
    }

    private void assertSameBodies() {
        assertEquals(twin.bodies.toString(), world.bodies.toString());
    }

    @Test
    void fieldsStayOnTheDeviceUntilTheyAreAskedFor() {
        World own = world;
        try (GpuResidency kept = gpu.keep(world); GpuStream stream = gpu.newStream()) {
            step();
            step();
            assertEquals(0, world.sun.at.x);
            movesNothing(() -> assertEquals(total(twin.bodies), gpu.submit(() -> total(own.bodies)).get()));
            kept.toHost(world.bodies).get();
            assertSameBodies();
            GpuGraph graph = stream.capture(own::step);
            movesNothing(() -> graph.replay().get());
            twin.step();
        }
        assertSameBodies();
    }

    @Test
    void anObjectOutsideTheListIsStillReadAtEachSubmit() {
        World own = world;
        try (GpuResidency kept = gpu.keep(world)) {
            for (int pull = 0; pull < 3; pull++) {
                world.settings.pull = pull;
                twin.settings.pull = pull;
                long before = gpu.stats().bytesToDevice();
                gpu.launch(own::pull).get();
                assertEquals(4, gpu.stats().bytesToDevice() - before);
                twin.pull();
            }
            kept.toHost().get();
        }
        assertSameBodies();
    }

    @Test
    void aSingleObjectOrAnotherListHasTheCurrentValues() {
        Body sun = world.sun;
        List<Body> some = new ArrayList<>(world.bodies.subList(50, 150));
        try (GpuResidency kept = gpu.keep(world)) {
            step();
            assertArrayEquals(ramp(N, twin.sun.speed), gpu.submit(() -> ramp(N, sun.speed)).get());
            gpu.launch(() -> sun.speed = Kernels.sum(ramp(N, sun.at.x)));
            twin.sun.speed = Kernels.sum(ramp(N, twin.sun.at.x));
            step();
            assertEquals(total(twin.bodies.subList(50, 150)), gpu.submit(() -> total(some)).get());
            gpu.launch(() -> some.forEach(Body::move));
            twin.bodies.subList(50, 150).forEach(Body::move);
            step();
            kept.toHost(sun).get();
            assertEquals(twin.sun.toString(), sun.toString());
        }
        assertSameBodies();
    }

    @Test
    void changesOnTheHeapAreReportedOrWritten() {
        try (GpuResidency kept = gpu.keep(world)) {
            step();
            kept.toHost(world.sun).get();
            world.sun.speed = -4;
            twin.sun.speed = -4;
            String message = assertThrows(IllegalStateException.class, kept::toHost).getMessage();
            assertTrue(message.contains("field speed of the Body objects in the ArrayList at World.bodies"), message);
            kept.write(world.sun);
            step();
            kept.toHost().get();
            world.add(9);
            twin.add(9);
            assertThrows(IllegalStateException.class, kept::toHost);
            kept.write(world.bodies);
            step();
        }
        assertSameBodies();
    }

    @Test
    void writingOneListKeepsTheDevicesValuesOfAnother() {
        World other = new World();
        World otherTwin = new World();
        try (GpuResidency kept = gpu.keep(other, world)) {
            step();
            other.add(1);
            otherTwin.add(1);
            kept.write(other.bodies);
            movesNothing(() -> gpu.launch(other::step).get());
            otherTwin.step();
            step();
        }
        assertSameBodies();
        assertEquals(otherTwin.bodies.toString(), other.bodies.toString());
    }

    @Test
    void severalClassesNullsStringsAndBoxes() {
        Shape[] shapes = new Shape[300];
        Arrays.setAll(shapes, i -> i % 7 == 0 ? null : i % 2 == 0 ? new Disc(i, "d" + i % 20) : new Box(i, 3));
        List<Integer> boxes = new ArrayList<>(IntStream.range(0, 300).map(i -> i % 9).boxed().toList());
        List<int[]> rows = new ArrayList<>(IntStream.range(0, 300).mapToObj(i -> ramp(i % 5, i)).toList());
        Object[] mixed = new Object[100];
        Arrays.setAll(mixed, i -> i % 2 == 0 ? new int[N] : "text");
        GpuSupplier<Integer> work = () -> area(shapes)
                + boxes.stream().mapToInt(it -> it).sum()
                + rows.stream().mapToInt(Kernels::sum).sum();
        try (GpuResidency kept = gpu.keep(shapes, boxes, rows, mixed)) {
            assertTrue(kept.bytes() > 50 * 4 * N);
            movesNothing(() -> assertEquals(work.get(), gpu.submit(work).get()));
        }
    }

    @Test
    void aModelOfFewOrManyLayersMovesNothing() {
        for (int depth : new int[] {3, 20, 80}) {
            Layer[] layers = new Layer[depth];
            Arrays.setAll(layers, at -> new Layer(ramp(32 * 32, at), ramp(32, -at)));
            int[] x = ramp(32, 1);
            int[] y = new int[32];
            int expected = forward(layers, x.clone(), new int[32]);
            try (GpuResidency kept = gpu.keep(List.of(x, y), (Object[]) layers)) {
                assertEquals(4 * (depth * 33 * 32 + 64), kept.bytes());
                movesNothing(() -> assertEquals(expected, gpu.submit(() -> forward(layers, x, y)).get()));
            }
        }
    }

    @Test
    void replacedElementsAreKeptInTheirTurn() {
        Box[] boxes = new Box[100];
        Arrays.setAll(boxes, i -> new Box(i, 1));
        try (GpuResidency kept = gpu.keep(boxes)) {
            gpu.launch(() -> Arrays.setAll(boxes, i -> new Box(boxes[i].width(), 2)));
            movesNothing(() -> assertEquals(9900, gpu.submit(() -> area(boxes)).get()));
            assertEquals(800, kept.bytes());
        }
    }
}
