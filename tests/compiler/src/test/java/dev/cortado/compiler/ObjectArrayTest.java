package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Reason;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

/** Long arrays, lists and linked structures of objects that exist before the work. */
class ObjectArrayTest extends DeviceTest {
    record Point(double x, double y) {}

    record Piece(double start, double[] terms) {}

    enum Colour { RED, GREEN, BLUE }

    record Tagged(String name, Colour colour, Integer count, Point at) {}

    interface Shape {
        double distance(double x);
    }

    record Dot(double at) implements Shape {
        public double distance(double x) {
            return Math.abs(x - at);
        }
    }

    record Wall(float at, boolean isOpen) implements Shape {
        public double distance(double x) {
            return isOpen ? 9 : Math.max(0, at - x);
        }
    }

    static class Particle implements Cloneable {
        double position;
        double speed;
        byte age;
        Point home;

        Particle copy() {
            try {
                return (Particle) super.clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static final class Heavy extends Particle {
        long mass = 3;
    }

    record Spring(Particle a, Particle b) {}

    static final class Node {
        int key;
        Node left;
        Node right;
    }

    record Group(Point[] members, List<Point> more, double[][] grid) {}

    private static <T> T[] filled(T[] array, IntFunction<T> element) {
        Arrays.setAll(array, element);
        return array;
    }

    private Point[] points(int n) {
        double[] x = in.doubles(2 * n);
        return filled(new Point[n], i -> new Point(x[i], x[n + i]));
    }

    private Particle[] particles(boolean mixed) {
        Point[] at = points(N);
        return filled(new Particle[N], i -> {
            Particle p = mixed && i % 3 == 0 ? new Heavy() : new Particle();
            p.position = at[i].x;
            p.speed = at[i].y;
            p.home = at[i];
            return p;
        });
    }

    private static Object advance(Particle[] all) {
        for (Particle p : all) {
            p.position = p.position * 0.5 + p.speed;
            p.age -= 70;
        }
        return null;
    }

    @Test
    void recordsOfAnyNumberAreReadByOneKernel() {
        for (int n : new int[] {N, 20, 9000}) {
            Point[] p = points(n);
            sameInLaunches(1, () -> doubles(p.length, i -> p[i].x * p[i].y));
        }
    }

    @Test
    void objectsAreUpdatedInPlace() {
        for (boolean mixed : new boolean[] {false, true}) {
            Particle[] p = particles(mixed);
            same(() -> advance(p));
            Particle[] few = Arrays.copyOf(p, 5);
            same(() -> advance(few));
        }
    }

    @Test
    void aClassAndItsSubclassShareScattersAndArgmax() {
        Particle[] p = particles(true);
        int[] picks = in.ints(N, 0, N);
        same(() -> {
            for (int at : picks) p[at].speed += 1;
            Particle best = p[0];
            for (Particle q : p) if (q.position > best.position) best = q;
            return best;
        });
    }

    @Test
    void keysAreComparedInTurnAndMustWriteNothing() {
        List<Particle> all = List.of(particles(false));
        same(() -> all.stream()
                .sorted(Comparator.<Particle>comparingInt(p -> (int) (4 * p.speed)).thenComparing(p -> p.position))
                .toList());
        sameOrRefused(() -> all.stream().min(Comparator.comparingInt(p -> p.age++ % 7)).isPresent());
        GpuSupplier<?> past = () -> all.stream().toList().get(N);
        GpuException fault = assertThrows(GpuException.class, () -> gpu.submit(past).get());
        assertEquals(ArrayIndexOutOfBoundsException.class, fault.getCause().getClass());
    }

    @Test
    void aCloneSharesWhatItRefersTo() {
        Particle[] p = particles(true);
        same(() -> {
            Particle[] copies = new Particle[N];
            for (int i = 0; i < N; i++) {
                Particle copy = p[i].copy();
                copy.speed = -p[i].speed;
                copies[i] = copy;
            }
            return copies;
        });
    }

    @Test
    void anObjectThatIsThereTwiceIsUpdatedTwice() {
        Particle[] p = particles(false);
        p[900] = p[3];
        same(() -> {
            for (Particle q : p) q.position += q.speed;
            return null;
        });
        sameOrRefused(() -> advance(p));
    }

    @Test
    void aNullElementFaultsWhereItIsUsedAndNothingIsWritten() {
        Particle[] p = particles(false);
        p[700] = null;
        sameFault(NullPointerException.class, () -> advance(p));
        same(() -> doubles(p.length, i -> p[i] == null ? -1 : p[i].speed));
    }

    @Test
    void anElementThatIsAlsoCapturedIsOneObject() {
        Particle[] p = particles(false);
        Particle sun = p[5];
        same(() -> {
            sun.speed = 7;
            advance(p);
            return doubles(p.length, i -> p[i] == sun ? -1 : p[i].position - sun.position);
        });
    }

    @Test
    void objectsThatOthersReferToAreShared() {
        Particle[] p = particles(true);
        int[] ends = in.ints(2 * N, 0, N);
        Spring[] springs = filled(new Spring[N], i -> new Spring(p[ends[i]], p[ends[N + i]]));
        same(() -> {
            for (Spring s : springs) s.a.speed += s.b.position - s.a.position;
            return advance(p);
        });
    }

    @Test
    void severalClassesAreToldApartAndTheVeryObjectIsReturned() {
        double[] x = in.doubles(N);
        Shape[] scene = filled(new Shape[100],
                k -> k % 3 == 0 ? new Wall((float) x[k] + 1, k % 2 == 0) : new Dot(x[k]));
        same(() -> {
            Shape[] nearest = new Shape[x.length];
            for (int i = 0; i < x.length; i++) {
                Shape best = null;
                for (Shape s : scene) if (best == null || s.distance(x[i]) < best.distance(x[i])) best = s;
                nearest[i] = best;
            }
            return nearest;
        });
    }

    @Test
    void ownedArraysMayBeRaggedSharedOrNull() {
        double[] common = in.doubles(3);
        Piece[] even = filled(new Piece[N], k -> new Piece(k, in.doubles(2)));
        Piece[] odd = filled(new Piece[N],
                k -> new Piece(k, k % 7 == 0 ? null : k % 2 == 0 ? common : in.doubles(k % 5)));
        for (Piece[] pieces : List.of(even, odd)) {
            same(() -> doubles(N, i -> {
                double sum = pieces[i].start;
                for (int k = 0; pieces[i].terms != null && k < pieces[i].terms.length; k++) sum += pieces[i].terms[k];
                return sum;
            }));
        }
        same(() -> {
            for (Piece piece : even) piece.terms[1] *= piece.start;
            return even[9].terms;
        });
    }

    @Test
    void stringsEnumsAndBoxesAreFieldsLikeAnyOther() {
        Point[] at = points(N);
        Tagged[] all = filled(new Tagged[N],
                i -> new Tagged("n" + i, Colour.values()[i % 3], i % 9 == 0 ? null : i, at[i]));
        same(() -> doubles(N, i -> all[i].name.charAt(all[i].name.length() - 1) + (all[i].colour == Colour.BLUE ? 1 : 0)
                + all[i].colour.ordinal() + (all[i].count == null ? 0 : all[i].count) + all[i].at.x));
    }

    @Test
    void stringsAndBoxesAreEqualByTheirContents() {
        Tagged[] all = filled(new Tagged[N], i -> new Tagged(i % 9 == 0 ? null : "n" + i % 3, null, i % 200, null));
        same(() -> doubles(N, i -> Objects.equals(all[i].name, "n1") || Objects.equals(all[i].count, 150) ? 1 : 0));
    }

    @Test
    void listsAreReadByIndexAndByIterator() {
        List<Point> growable = new ArrayList<>();
        for (Point p : points(N)) growable.add(p);
        for (List<Point> list : List.of(growable, List.copyOf(growable), Arrays.asList(points(N)))) {
            same(() -> {
                int inside = 0;
                for (Point p : list) if (p.x + p.y < 1) inside++;
                return inside;
            });
            same(() -> doubles(list.size(), i -> list.get(i).x));
        }
    }

    @Test
    void arraysAndListsWithinElementsAreFollowed() {
        Group[] groups = filled(new Group[100], k -> new Group(points(k % 4), new ArrayList<>(List.of(points(k % 3))),
                filled(new double[k % 3][], r -> in.doubles(1 + r))));
        same(() -> doubles(groups.length, k -> {
            double sum = 0;
            for (Point p : groups[k].members) sum += p.x;
            for (Point p : groups[k].more) sum += p.y;
            for (double[] row : groups[k].grid) for (double v : row) sum += v;
            return sum;
        }));
    }

    @Test
    void aRectangularGridOfObjectsIsOneNest() {
        Point[][] grid = filled(new Point[40][], r -> points(30));
        sameInLaunches(1, () -> doubles(39 * 30, at -> grid[at / 30][at % 30].x - grid[at / 30 + 1][at % 30].y));
        grid[7] = points(31);
        same(() -> doubles(grid.length, r -> grid[r][grid[r].length - 1].x));
    }

    @Test
    void aLinkedListIsWalkedByEachIteration() {
        List<Point> list = new LinkedList<>(List.of(points(100)));
        same(() -> doubles(100, i -> {
            double sum = 0;
            for (Point p : list) sum += i * p.x;
            return sum;
        }));
    }

    @Test
    void aTreeIsSearchedByEachIteration() {
        int[] keys = in.ints(N, 0, 3000);
        Node root = new Node();
        root.key = 1500;
        for (int at = 0; at < 400; at++) {
            Node leaf = new Node();
            leaf.key = keys[at];
            Node parent = root;
            for (Node next; (next = leaf.key < parent.key ? parent.left : parent.right) != null; ) parent = next;
            if (leaf.key < parent.key) parent.left = leaf;
            else parent.right = leaf;
        }
        same(() -> doubles(N, i -> {
            int depth = 0;
            for (Node n = root; n != null && n.key != keys[i]; n = keys[i] < n.key ? n.left : n.right) depth++;
            return depth;
        }));
    }

    @Test
    void referenceFieldsAndElementsAreReplaced() {
        Particle[] p = particles(false);
        same(() -> {
            for (int step = 0; step < 2; step++) {
                for (Particle q : p) if (q.speed > 0.3) q.home = new Point(q.home.x + q.speed, step);
            }
            return null;
        });
        Point[] from = points(N);
        Point[] to = points(N);
        same(() -> {
            for (int i = 1; i < N; i++) to[i] = i % 3 == 0 ? null : i % 3 == 1 ? from[N - i] : new Point(i, to[i].y);
            return to;
        });
    }

    @Test
    void oneArrayUnderTwoNamesIsWrittenOnce() {
        Point[] a = points(N);
        Point[] b = a;
        same(() -> {
            for (int i = 0; i < N; i++) a[i] = new Point(b[i].y, i);
            return doubles(N, i -> b[i].x + b[i].y);
        });
    }

    @Test
    void arraysBesideOtherObjectsAreRefused() {
        Object[] things = filled(new Object[N], i -> i % 2 == 0 ? new int[1] : new Point(i, i));
        refused(Reason.TYPE_MISMATCH, () -> doubles(N, i -> things[i] instanceof Point p ? p.x : 0));
    }
}
