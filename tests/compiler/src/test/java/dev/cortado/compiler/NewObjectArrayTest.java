package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;

import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Arrays of objects that the work creates. */
class NewObjectArrayTest extends DeviceTest {
    static final Point ORIGIN = new Point(0, 0);

    private final double[] x = in.doubles(N);

    sealed interface Value {}

    record Point(double x, double y) implements Value {}

    record Label(char letter, boolean isOdd, Kind kind, Long serial) implements Value {}

    record Segment(Point from, Point to) {}

    record Sample(float[] features, int label) {}

    record Hull(Point[] points, Point first, Point[] again) {}

    enum Kind { LOW, HIGH }

    static final class Body {
        double position;
        int steps;
        Point last;
    }

    private static Point[] points(double[] x) {
        Point[] p = new Point[x.length];
        for (int i = 0; i < p.length; i++) p[i] = new Point(x[i], 1 - x[i]);
        return p;
    }

    private static double firstOf(Object... options) {
        Object[] padded = new Object[options.length + 1];
        System.arraycopy(options, 0, padded, 1, options.length);
        return (Double) padded[1];
    }

    @Test
    void recordsAreStoredReadAndReturned() {
        same(() -> points(x));
        same(() -> {
            Point[] p = points(x);
            return doubles(p.length, i -> p[i].x - p[p.length - 1 - i].y);
        });
    }

    @Test
    void classesNullsEnumsAndBoxesAreKept() {
        same(() -> {
            Value[] all = new Value[N];
            for (int i = 1; i < N; i++) {
                Kind kind = x[i] < 0.8 ? Kind.LOW : Kind.HIGH;
                Long serial = i % 5 == 0 ? null : 7L * i;
                all[i] = x[i] < 0.5 ? new Point(i, x[i]) : new Label((char) -i, i % 2 == 1, kind, serial);
            }
            return all;
        });
    }

    @Test
    void anObjectInSeveralPlacesIsOneObject() {
        same(() -> {
            Point[] p = points(x);
            Point centre = new Point(x[0], x[1]);
            Segment[] path = new Segment[N - 1];
            for (int i = 0; i < path.length; i++) path[i] = new Segment(p[i], i % 9 == 0 ? centre : p[i + 1]);
            return path;
        });
        same(() -> {
            Point[] p = new Point[N];
            for (int i = 0; i < N; i++) p[i] = x[i] < 0.5 ? ORIGIN : new Point(0, 0);
            return p;
        });
        same(() -> {
            Point[] p = points(x);
            return new Hull(p, p[3], p);
        });
        same(() -> {
            Point[] p = new Point[N];
            Arrays.fill(p, new Point(x[0], 2));
            return p;
        });
    }

    @Test
    void aNewObjectThatAConditionChoosesIsThatObject() {
        for (double limit : new double[] {0, N}) {
            same(() -> {
                double most = 0;
                for (double v : x) most = Math.max(most, v);
                Point top = new Point(most, 0);
                return new Segment(top, most < limit ? top : new Point(most, 0));
            });
        }
    }

    @Test
    void mutableObjectsAreWrittenWhereTheyAre() {
        same(() -> {
            Body[] bodies = new Body[N];
            for (int i = 0; i < N; i++) (bodies[i] = new Body()).position = x[i];
            for (int step = 0; step < 3; step++) {
                for (Body b : bodies) {
                    b.last = new Point(b.position, b.steps++);
                    b.position *= 1.5;
                }
            }
            return bodies;
        });
    }

    @Test
    void aMutableObjectIsNeverSplitInTwo() {
        sameOrRefused(() -> {
            Body one = new Body();
            Body[] bodies = new Body[N];
            for (int i = 0; i < N; i++) {
                one.position = x[i];
                bodies[i] = one;
            }
            return bodies;
        });
        sameOrRefused(() -> {
            Body[] bodies = new Body[N];
            for (int i = 0; i < N; i++) bodies[i] = new Body();
            Body old = bodies[0];
            bodies[0] = new Body();
            bodies[1] = bodies[2];
            old.steps = 4;
            bodies[1].steps = 5;
            return bodies;
        });
    }

    @Test
    void objectsOwnArraysOrShareTheRowsOfAnInput() {
        float[][] rows = new float[N][3];
        same(() -> {
            Sample[] all = new Sample[N];
            for (int i = 0; i < N; i++) all[i] = new Sample(new float[] {i, (float) x[i]}, i);
            for (Sample s : all) s.features[0] += s.features[1];
            return all;
        });
        same(() -> {
            Sample[] all = new Sample[N];
            for (int i = 0; i < N; i++) all[i] = new Sample(rows[N - 1 - i], i);
            return all;
        });
    }

    @Test
    void ownedArraysHaveAnyLengthThatCanBeForeseen() {
        Sample[] given = new Sample[N];
        Arrays.setAll(given, i -> new Sample(in.floats(i % 7), i));
        same(() -> {
            Sample[] all = new Sample[N];
            for (int i = 0; i < N; i++) {
                float[] longer = Arrays.copyOf(given[i].features, given[i].features.length + 1);
                all[i] = new Sample(longer, i);
                longer[0] += 1;
            }
            return all;
        });
    }

    @Test
    void stringsAreLiteralsOrTheVeryInputs() {
        String[] names = new String[N];
        Arrays.setAll(names, i -> "n" + i);
        same(() -> {
            String[] labels = new String[N];
            for (int i = 0; i < N; i++) labels[i] = x[i] < 0.5 ? "low" : names[i];
            return labels;
        });
    }

    @Test
    void gridsOfObjectsAreCreatedAndReturned() {
        same(() -> {
            Point[][] grid = new Point[30][x.length / 30];
            for (int r = 0; r < grid.length; r++) for (int c = 0; c < r; c++) grid[r][c] = new Point(x[r], c);
            return grid;
        });
    }

    @Test
    void buffersOfObjectsAreSwappedAndCopied() {
        same(() -> {
            Point[] now = points(x);
            Point[] next = now.clone();
            for (int step = 0; step < 3; step++) {
                for (int i = 1; i < N - 1; i++) next[i] = new Point(now[i - 1].x + now[i + 1].x, now[i].y);
                Point[] old = now;
                now = next;
                next = old;
            }
            System.arraycopy(now, 0, now, 1, N - 1);
            return now;
        });
        sameFault(ArrayIndexOutOfBoundsException.class, () -> {
            System.arraycopy(points(x), 5, new Point[N], 0, N);
            return null;
        });
    }

    @Test
    void anIterationHasShortArraysOfItsOwn() {
        same(() -> doubles(N, i -> firstOf(x[i], 2)));
        same(() -> doubles(N, i -> {
            Point[] corners = new Point[4];
            int count = 0;
            for (int k = 0; k < 4; k++) if (x[i] * 4 >= k) corners[count++] = new Point(k, x[i]);
            return corners[count - 1].x + corners[0].y;
        }));
    }
}
