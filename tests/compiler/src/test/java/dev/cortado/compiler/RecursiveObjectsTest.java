package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Recursive methods that take, change, walk and return objects. */
class RecursiveObjectsTest extends DeviceTest {
    private static final int COUNT = 70;

    static int visits;

    record Vec(double x, double y, double z) {
        Vec plus(Vec o) {
            return new Vec(x + o.x, y + o.y, z + o.z);
        }

        Vec times(double k) {
            return new Vec(x * k, y * k, z * k);
        }

        Vec times(Vec o) {
            return new Vec(x * o.x, y * o.y, z * o.z);
        }

        double dot(Vec o) {
            return x * o.x + y * o.y + z * o.z;
        }
    }

    record Ray(Vec origin, Vec direction) {}

    record Hit(double t, Vec point, Vec normal, Material material) {}

    record Bounce(Ray ray, Vec tint) {}

    interface Material {
        Bounce scatter(Ray ray, Hit hit, SplittableRandom random);
    }

    record Matte(Vec tint) implements Material {
        public Bounce scatter(Ray ray, Hit hit, SplittableRandom random) {
            Vec noise = new Vec(random.nextDouble() - 0.5, random.nextDouble() - 0.5, random.nextDouble() - 0.5);
            return new Bounce(new Ray(hit.point(), hit.normal().plus(noise)), tint);
        }
    }

    record Mirror(Vec tint) implements Material {
        public Bounce scatter(Ray ray, Hit hit, SplittableRandom random) {
            Vec away = ray.direction().plus(hit.normal().times(-2 * ray.direction().dot(hit.normal())));
            return away.dot(hit.normal()) > 0 ? new Bounce(new Ray(hit.point(), away), tint) : null;
        }
    }

    interface Solid {
        Hit hit(Ray ray, double limit);
    }

    record Sphere(Vec centre, double radius, Material material) implements Solid {
        public Hit hit(Ray ray, double limit) {
            Vec offset = ray.origin().plus(centre.times(-1)), along = ray.direction();
            double a = along.dot(along), b = offset.dot(along), d = b * b - a * (offset.dot(offset) - radius * radius);
            double t = (-b - Math.sqrt(d)) / a;
            if (!(t > 1e-3 && t < limit)) return null;
            Vec point = ray.origin().plus(along.times(t));
            return new Hit(t, point, point.plus(centre.times(-1)).times(1 / radius), material);
        }
    }

    record Both(Solid left, Solid right) implements Solid {
        static Solid of(Sphere[] all) {
            if (all.length == 1) return all[0];
            int half = all.length / 2;
            return new Both(of(Arrays.copyOf(all, half)), of(Arrays.copyOfRange(all, half, all.length)));
        }

        public Hit hit(Ray ray, double limit) {
            Hit near = left.hit(ray, limit), nearer = right.hit(ray, near == null ? limit : near.t());
            return nearer != null ? nearer : near;
        }
    }

    record Flat(Sphere[] all) implements Solid {
        public Hit hit(Ray ray, double limit) {
            Hit best = null;
            for (Sphere sphere : all) {
                Hit hit = sphere.hit(ray, best == null ? limit : best.t());
                if (hit != null) best = hit;
            }
            return best;
        }
    }

    static Vec colour(Ray ray, Solid world, int depth, SplittableRandom random) {
        if (depth == 0) return new Vec(0, 0, 0);
        Hit hit = world.hit(ray, 1e9);
        if (hit == null) return new Vec(1, 0.7, ray.direction().y());
        Bounce bounce = hit.material().scatter(ray, hit, random);
        return bounce == null ? new Vec(0, 0, 0) : bounce.tint().times(colour(bounce.ray(), world, depth - 1, random));
    }

    private Sphere[] spheres(int count) {
        double[] v = in.doubles(3 * count);
        Sphere[] all = new Sphere[count];
        Arrays.setAll(all, k -> new Sphere(new Vec(8 * v[3 * k] - 4, 4 * v[3 * k + 1] - 2, 3 + 3 * v[3 * k + 2]), 0.9,
                k % 2 == 0 ? new Matte(new Vec(v[k], 0.5, 0.8)) : new Mirror(new Vec(0.9, v[k], 0.7))));
        return all;
    }

    private void render(Solid world) {
        Vec eye = new Vec(0, 0, 0);
        sameInLaunches(1, () -> doubles(COUNT, i -> {
            SplittableRandom random = new SplittableRandom(i);
            Vec sum = eye;
            for (int sample = 0; sample < 2; sample++) {
                Vec along = new Vec(2.0 * i / COUNT - 1, random.nextDouble() - 0.5, 1);
                sum = sum.plus(colour(new Ray(eye, along), world, 50, random));
            }
            return sum.dot(new Vec(1, 3, 9));
        }));
    }

    @Test
    void aRayTracerOverAnArray() {
        render(new Flat(spheres(4)));
        render(new Flat(spheres(80)));
    }

    @Test
    void aRayTracerOverATree() {
        render(Both.of(spheres(3)));
        render(Both.of(spheres(80)));
    }

    static final class Node {
        final int key;
        Node left, right;

        Node(int key) {
            this.key = key;
        }

        static Node with(Node tree, int key) {
            if (tree == null) return new Node(key);
            if (key < tree.key) tree.left = with(tree.left, key);
            else tree.right = with(tree.right, key);
            return tree;
        }

        static int below(Node tree, int key) {
            if (tree == null) return 0;
            return below(tree.left, key) + (tree.key < key ? 1 + below(tree.right, key) : 0);
        }

        int depthOf(int wanted) {
            Node next = wanted < key ? left : right;
            return next == null ? 0 : 1 + next.depthOf(wanted);
        }
    }

    @Test
    void searchTrees() {
        int[] keys = in.ints(COUNT);
        for (int size : new int[] {1, 6, COUNT}) {
            Node root = new Node(0);
            for (int k = 0; k < size; k++) Node.with(root, keys[k]);
            same(() -> ints(COUNT, i -> 100 * Node.below(root, keys[i]) + root.depthOf(keys[i])));
        }
    }

    static final class Tally {
        int count;
        double level;
    }

    static Tally split(int n, Tally mine, Tally shared) {
        shared.count++;
        mine.level += n;
        if (n < 2) return n == 0 ? mine : shared;
        Tally inner = new Tally();
        split(n - 1, inner, n % 3 == 0 ? inner : shared).level += 0.5;
        split(n - 2, mine, shared);
        mine.level += inner.level * inner.count;
        return mine;
    }

    @Test
    void mutableObjectsKeepTheirIdentity() {
        same(() -> doubles(COUNT, i -> {
            Tally first = new Tally(), second = new Tally();
            split(i % 8, first, i % 3 == 0 ? first : second).count += 100;
            return first.level + 7 * first.count + 11 * second.level + 13 * second.count;
        }));
    }

    static void visit(int[] marks, int from, int until) {
        visits++;
        if (until - from > 200) {
            visit(marks, from, from + until >>> 1);
            visit(marks, from + until >>> 1, until);
        } else {
            int mark = visits;
            for (int i = from; i < until; i++) marks[i] = mark;
        }
    }

    @Test
    void aStaticFieldThatEachCallWrites() {
        int[] marks = new int[N];
        same(() -> {
            visits = 0;
            visit(marks, 0, marks.length);
            return visits;
        });
    }

    static int leaves(int n) {
        visits++;
        return n < 2 ? 1 : leaves(n - 1) + leaves(n - 2);
    }

    @Test
    void aCountOfCallsIsAReduction() {
        same(() -> {
            visits = 5;
            return ints(COUNT, i -> leaves(i % 8))[7] + 1000 * visits;
        });
    }

    static final class Point {
        double x;

        Point(double x) {
            this.x = x;
        }
    }

    static final class Contact {
        Point at, normal;
    }

    static boolean touches(double wall, Point from, Contact contact) {
        if (Math.abs(wall - from.x) > 0.1) return false;
        contact.at = new Point(from.x + wall / 4);
        contact.normal = new Point(wall);
        return true;
    }

    static Point reflected(Point from, double[] walls, int depth) {
        Contact contact = new Contact();
        boolean hasTouched = false;
        for (double wall : walls) hasTouched |= touches(wall, from, contact);
        if (!hasTouched || depth == 0) return from;
        return new Point(contact.normal.x * reflected(contact.at, walls, depth - 1).x + from.x);
    }

    @Test
    void aRecordOfMutablePointsThatALoopFillsIn() {
        double[] walls = in.doubles(6);
        same(() -> doubles(COUNT, i -> reflected(new Point(1.0 * i / COUNT), walls, i % 9).x));
    }
}
