package dev.cortado.examples;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A recursive path tracer, written for the CPU. Nothing in this class knows of the GPU. */
public final class RayTracer {
    private static final int MOST_BOUNCES = 50;

    private final List<Sphere> spheres;
    private final Camera camera;

    record Vec(double x, double y, double z) {
        static final Vec ZERO = new Vec(0, 0, 0);
        static final Vec ONE = new Vec(1, 1, 1);

        Vec plus(Vec v) {
            return new Vec(x + v.x, y + v.y, z + v.z);
        }

        Vec minus(Vec v) {
            return new Vec(x - v.x, y - v.y, z - v.z);
        }

        Vec times(double t) {
            return new Vec(x * t, y * t, z * t);
        }

        Vec times(Vec v) {
            return new Vec(x * v.x, y * v.y, z * v.z);
        }

        double dot(Vec v) {
            return x * v.x + y * v.y + z * v.z;
        }

        Vec cross(Vec v) {
            return new Vec(y * v.z - z * v.y, z * v.x - x * v.z, x * v.y - y * v.x);
        }

        Vec unit() {
            return times(1 / Math.sqrt(dot(this)));
        }

        Vec reflected(Vec normal) {
            return minus(normal.times(2 * dot(normal)));
        }

        static Vec inBall(SplittableRandom random) {
            while (true) {
                Vec v = new Vec(random.nextDouble(), random.nextDouble(), random.nextDouble()).times(2).minus(ONE);
                if (v.dot(v) < 1) {
                    return v;
                }
            }
        }
    }

    /** Its direction has length 1. */
    record Ray(Vec origin, Vec direction) {}

    /** The normal points against the ray. */
    record Hit(Vec point, Vec normal, boolean isOutside) {}

    record Bounce(Vec direction, Vec tint) {}

    interface Material {
        /** Returns null if the ray is absorbed. */
        @Nullable Bounce scatter(Ray ray, Hit hit, SplittableRandom random);
    }

    record Matte(Vec colour) implements Material {
        @Override
        public Bounce scatter(Ray ray, Hit hit, SplittableRandom random) {
            return new Bounce(hit.normal.plus(Vec.inBall(random)), colour);
        }
    }

    record Metal(Vec colour, double roughness) implements Material {
        @Override
        public @Nullable Bounce scatter(Ray ray, Hit hit, SplittableRandom random) {
            Vec direction = ray.direction.reflected(hit.normal).plus(Vec.inBall(random).times(roughness));
            return direction.dot(hit.normal) > 0 ? new Bounce(direction, colour) : null;
        }
    }

    record Glass(double index) implements Material {
        @Override
        public Bounce scatter(Ray ray, Hit hit, SplittableRandom random) {
            double ratio = hit.isOutside ? 1 / index : index;
            double cos = Math.min(-ray.direction.dot(hit.normal), 1);
            double squaredCosInside = 1 - ratio * ratio * (1 - cos * cos);
            // Schlick's approximation of the share that is reflected.
            double headOn = (1 - ratio) * (1 - ratio) / ((1 + ratio) * (1 + ratio));
            double slant = (1 - cos) * (1 - cos);
            if (squaredCosInside < 0 || random.nextDouble() < headOn + (1 - headOn) * slant * slant * (1 - cos)) {
                return new Bounce(ray.direction.reflected(hit.normal), Vec.ONE);
            }
            Vec bend = hit.normal.times(ratio * cos - Math.sqrt(squaredCosInside));
            return new Bounce(ray.direction.times(ratio).plus(bend), Vec.ONE);
        }
    }

    record Sphere(Vec centre, double radius, Material material) {
        private static final double NEAREST = 1e-3;

        /** Returns infinity if the ray misses. */
        double distance(Ray ray) {
            Vec offset = centre.minus(ray.origin);
            double along = offset.dot(ray.direction);
            double squaredHalfChord = along * along - offset.dot(offset) + radius * radius;
            if (squaredHalfChord < 0) {
                return Double.POSITIVE_INFINITY;
            }
            double halfChord = Math.sqrt(squaredHalfChord);
            double distance = along - halfChord > NEAREST ? along - halfChord : along + halfChord;
            return distance > NEAREST ? distance : Double.POSITIVE_INFINITY;
        }

        Hit hit(Ray ray, double distance) {
            Vec point = ray.origin.plus(ray.direction.times(distance));
            Vec outward = point.minus(centre).times(1 / radius);
            boolean isOutside = ray.direction.dot(outward) < 0;
            return new Hit(point, isOutside ? outward : outward.times(-1), isOutside);
        }
    }

    record Camera(Vec eye, Vec forward, Vec right, Vec up) {
        static Camera lookingAt(Vec target, Vec eye, double height) {
            Vec forward = target.minus(eye).unit();
            Vec right = forward.cross(new Vec(0, 1, 0)).unit();
            return new Camera(eye, forward, right.times(height), right.cross(forward).times(height));
        }

        Ray through(double x, double y) {
            return new Ray(eye, forward.plus(right.times(x)).plus(up.times(y)).unit());
        }
    }

    private RayTracer(List<Sphere> spheres, Camera camera) {
        this.spheres = spheres;
        this.camera = camera;
    }

    /** Returns three large spheres among {@code small} ones, which lie on a spiral. */
    public static RayTracer scene(int small) {
        SplittableRandom random = new SplittableRandom(7);
        List<Sphere> spheres = new ArrayList<>();
        spheres.add(new Sphere(new Vec(0, -1000, 0), 1000, new Matte(new Vec(0.62, 0.52, 0.42))));
        spheres.add(new Sphere(new Vec(0, 1, 0.9), 1, new Glass(1.5)));
        spheres.add(new Sphere(new Vec(-2.1, 1, -0.3), 1, new Matte(new Vec(0.3, 0.13, 0.05))));
        spheres.add(new Sphere(new Vec(2.1, 1, -0.3), 1, new Metal(new Vec(0.85, 0.7, 0.5), 0.02)));
        for (int at = 0; at < small; at++) {
            double distance = 0.42 * Math.sqrt(at + 68);
            double angle = at * Math.PI * (3 - Math.sqrt(5));
            double radius = 0.14 + 0.12 * random.nextDouble();
            double sunk = distance * distance / 2000;
            Vec centre = new Vec(distance * StrictMath.cos(angle), radius - sunk, distance * StrictMath.sin(angle));
            Vec colour = new Vec(random.nextDouble(), random.nextDouble(), random.nextDouble());
            Material material = switch (random.nextInt(8)) {
                case 0 -> new Glass(1.5);
                case 1, 2 -> new Metal(colour.plus(Vec.ONE).times(0.5), 0.3 * random.nextDouble());
                default -> new Matte(colour.times(colour));
            };
            spheres.add(new Sphere(centre, radius, material));
        }
        return new RayTracer(spheres, Camera.lookingAt(new Vec(0, 0.5, 0), new Vec(2, 2.8, 11.5), 0.42));
    }

    /** Returns each pixel as RGB, row by row. */
    public int[] render(int width, int height, int samples) {
        int[] pixels = new int[width * height];
        IntStream.range(0, pixels.length).parallel().forEach(at -> {
            SplittableRandom random = new SplittableRandom(at);
            Vec sum = Vec.ZERO;
            for (int sample = 0; sample < samples; sample++) {
                double x = at % width + random.nextDouble() - width / 2.0;
                int row = at / width;
                double y = height / 2.0 - row - random.nextDouble();
                sum = sum.plus(light(camera.through(x / height, y / height), MOST_BOUNCES, random));
            }
            pixels[at] = level(sum.x / samples) << 16 | level(sum.y / samples) << 8 | level(sum.z / samples);
        });
        return pixels;
    }

    private Vec light(Ray ray, int bouncesLeft, SplittableRandom random) {
        if (bouncesLeft == 0) {
            return Vec.ZERO;
        }
        Sphere nearest = null;
        double least = Double.POSITIVE_INFINITY;
        for (Sphere sphere : spheres) {
            double distance = sphere.distance(ray);
            if (distance < least) {
                least = distance;
                nearest = sphere;
            }
        }
        if (nearest == null) {
            double elevation = (ray.direction.y + 1) / 2;
            return Vec.ONE.times(1 - elevation).plus(new Vec(0.55, 0.72, 1).times(elevation));
        }
        Hit hit = nearest.hit(ray, least);
        Bounce bounce = nearest.material.scatter(ray, hit, random);
        if (bounce == null) {
            return Vec.ZERO;
        }
        return bounce.tint.times(light(new Ray(hit.point, bounce.direction.unit()), bouncesLeft - 1, random));
    }

    private static int level(double intensity) {
        return (int) (255.999 * Math.sqrt(Math.min(intensity, 1)));
    }
}
