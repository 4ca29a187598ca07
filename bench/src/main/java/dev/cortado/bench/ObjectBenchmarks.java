package dev.cortado.bench;

import dev.cortado.GpuSupplier;
import dev.cortado.examples.RayTracer;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.MathMode;
import java.util.Arrays;
import java.util.Objects;
import java.util.SplittableRandom;

/** Code over objects, beside the same over flat arrays or on the JVM. Every figure includes the transfers. */
final class ObjectBenchmarks {
    private static final double SOFTENING = 1e-3;
    private static final double STEP = 1e-3;

    private final Bench bench;

    static final class Body {
        double x;
        double y;
        double z;
        double vx;
        double vy;
        double vz;
        double mass;
    }

    record Point(float x, float y, float z) {}

    private ObjectBenchmarks(Bench bench) {
        this.bench = bench;
    }

    /** The sizes are those of the documented figures when a large array has 1 GiB. */
    static void run(Bench bench) {
        ObjectBenchmarks all = new ObjectBenchmarks(bench);
        int side = (int) Math.sqrt(bench.arrayBytes());
        all.nBody(2 * side);
        all.packing(bench.arrayBytes() / 1024);
        all.rayTracer(side / 4096);
    }

    static void step(Body[] bodies) {
        for (Body a : bodies) {
            double ax = 0;
            double ay = 0;
            double az = 0;
            for (Body b : bodies) {
                double dx = b.x - a.x;
                double dy = b.y - a.y;
                double dz = b.z - a.z;
                double squared = dx * dx + dy * dy + dz * dz + SOFTENING;
                double pull = b.mass / (squared * Math.sqrt(squared));
                ax += dx * pull;
                ay += dy * pull;
                az += dz * pull;
            }
            a.vx += STEP * ax;
            a.vy += STEP * ay;
            a.vz += STEP * az;
        }
        for (Body a : bodies) {
            a.x += STEP * a.vx;
            a.y += STEP * a.vy;
            a.z += STEP * a.vz;
        }
    }

    static void step(double[] x, double[] y, double[] z, double[] vx, double[] vy, double[] vz, double[] mass) {
        for (int a = 0; a < x.length; a++) {
            double ax = 0;
            double ay = 0;
            double az = 0;
            for (int b = 0; b < x.length; b++) {
                double dx = x[b] - x[a];
                double dy = y[b] - y[a];
                double dz = z[b] - z[a];
                double squared = dx * dx + dy * dy + dz * dz + SOFTENING;
                double pull = mass[b] / (squared * Math.sqrt(squared));
                ax += dx * pull;
                ay += dy * pull;
                az += dz * pull;
            }
            vx[a] += STEP * ax;
            vy[a] += STEP * ay;
            vz[a] += STEP * az;
        }
        for (int a = 0; a < x.length; a++) {
            x[a] += STEP * vx[a];
            y[a] += STEP * vy[a];
            z[a] += STEP * vz[a];
        }
    }

    private static Body[] bodies(int count) {
        SplittableRandom random = new SplittableRandom(1);
        Body[] bodies = new Body[count];
        for (int at = 0; at < count; at++) {
            Body body = new Body();
            body.x = random.nextDouble();
            body.y = random.nextDouble();
            body.z = random.nextDouble();
            body.mass = random.nextDouble() / count;
            bodies[at] = body;
        }
        return bodies;
    }

    private void nBody(int count) {
        Body[] bodies = bodies(count);
        double[] x = Arrays.stream(bodies).mapToDouble(it -> it.x).toArray();
        double[] y = Arrays.stream(bodies).mapToDouble(it -> it.y).toArray();
        double[] z = Arrays.stream(bodies).mapToDouble(it -> it.z).toArray();
        double[] mass = Arrays.stream(bodies).mapToDouble(it -> it.mass).toArray();
        double[] vx = new double[count];
        double[] vy = new double[count];
        double[] vz = new double[count];
        double flat = Bench.medianSeconds(() -> bench.gpu().launch(() -> step(x, y, z, vx, vy, vz, mass)).get());
        double seconds = Bench.medianSeconds(() -> bench.gpu().launch(() -> step(bodies)).get());
        Bench.check(Arrays.equals(x, Arrays.stream(bodies).mapToDouble(it -> it.x).toArray()), "n-body");
        bench.duration("n-body step, " + count + " objects", seconds, "flat arrays", flat);
    }

    /** Packing is all that making a call does, once it has been compiled. */
    private void packing(int count) {
        Point[] points = new Point[count];
        Arrays.setAll(points, at -> new Point(at, -at, at % 7));
        GpuSupplier<Float> read = () -> {
            float most = 0;
            for (Point p : points) {
                most = Math.max(most, p.x * p.y + p.z);
            }
            return most;
        };
        Bench.check(read.get().equals(bench.gpu().submit(read).get()), "reading records");
        bench.duration("packing " + count + " records", secondsToPack(read), "one JVM core's loop",
                secondsOnJvm(read));

        Body[] bodies = bodies(count);
        GpuSupplier<Body[]> update = () -> {
            for (Body body : bodies) {
                body.x += body.y * body.z;
            }
            return bodies;
        };
        double onJvm = secondsOnJvm(update);
        bench.duration("packing " + count + " objects to write", secondsToPack(update), "one JVM core's loop", onJvm);
        bench.duration("  and updating them", Bench.medianSeconds(() -> bench.gpu().submit(update).get()),
                "one JVM core's loop", onJvm);

        GpuSupplier<Point[]> create = () -> {
            Point[] made = new Point[count];
            for (int at = 0; at < count; at++) {
                made[at] = new Point(at, -at, at % 7);
            }
            return made;
        };
        Bench.check(Arrays.equals(points, bench.gpu().submit(create).get()), "creating records");
        double seconds = Bench.medianSeconds(() -> bench.gpu().submit(create).get());
        bench.duration("returning " + count + " records", seconds, "one JVM core's loop",
                secondsOnJvm(create));
    }

    private static double secondsOnJvm(GpuSupplier<?> work) {
        return Bench.medianSeconds(() -> Objects.requireNonNull(work.get()));
    }

    private static double secondsToPack(GpuSupplier<?> work) {
        return Bench.medianSeconds(() -> Call.of(work, MathMode.EXACT));
    }

    private void rayTracer(int samples) {
        boolean isTrial = samples == 0;
        RayTracer scene = RayTracer.scene(isTrial ? 20 : 480);
        int height = isTrial ? 18 : 720;
        GpuSupplier<int[]> work = () -> scene.render(height * 16 / 9, height, Math.max(samples, 1));
        int[] pixels = bench.gpu().submit(work).get();
        Runnable onJvm = () -> Bench.check(Arrays.equals(pixels, work.get()), "ray tracer");
        // The JVM's second run has compiled code from its start.
        onJvm.run();
        double[] seconds = new double[3];
        Arrays.setAll(seconds, unused -> Bench.seconds(() -> bench.gpu().submit(work).get()));
        bench.duration("ray tracer", Bench.median(seconds), "its parallel stream", Bench.seconds(onJvm));
    }
}
