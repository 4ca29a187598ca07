package dev.cortado.agent.programs;

import static dev.cortado.agent.programs.Scenarios.ramp;
import static dev.cortado.agent.programs.Scenarios.show;

import dev.cortado.GpuExclude;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Consumer;

/** Methods that read, update, create and return objects, and write to fields. */
final class Particles {
    /** Enough for submitted work to pack them on several threads. */
    private static final int MANY = 9000;

    private static int rejections;

    private final List<Particle> list = new ArrayList<>();
    private int[] current = ramp(50);
    private int[] next = new int[50];
    private long total;
    private int steps;

    private Particles() {}

    static final class Particle {
        double x;
        final int speed;
        final int[] visits = new int[2];

        Particle(double x, int speed) {
            this.x = x;
            this.speed = speed;
        }

        @Override
        public String toString() {
            return x + "/" + speed + Arrays.toString(visits);
        }
    }

    record Pair(int index, double x) {}

    /** The program can count how often its exception is built and printed. */
    static final class Rejection extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Rejection(int speed) {
            super("speed " + speed);
        }

        @Override
        public String getMessage() {
            rejections++;
            return super.getMessage();
        }
    }

    void smooth() {
        for (int i = 0; i < current.length; i++) {
            next[i] = current[i] + current[(i + 1) % current.length];
            total += next[i];
        }
        int[] old = current;
        current = next;
        next = old;
        steps++;
    }

    void move(double dt) {
        for (Particle particle : list) {
            particle.x += dt * particle.speed;
        }
    }

    void collect(Particle[] all) {
        for (Particle particle : all) {
            if (particle.speed % 4 == 1) {
                list.add(particle);
            }
        }
    }

    static void visit(Particle[] all) {
        for (Particle particle : all) {
            particle.x += 1;
            particle.visits[particle.speed & 1]++;
        }
    }

    static Particle[] reversed(Particle[] all) {
        Particle[] out = new Particle[all.length];
        for (int i = 0; i < out.length; i++) {
            out[i] = all[all.length - 1 - i];
        }
        return out;
    }

    static Particle fastest(Particle[] all) {
        int best = 0;
        for (int i = 1; i < all.length; i++) {
            best = all[i].speed > all[best].speed ? i : best;
        }
        return all[best];
    }

    static List<Pair> pairs(Particle[] all) {
        List<Pair> out = new ArrayList<>();
        for (int i = 0; i < all.length; i++) {
            if (all[i].speed > 2) {
                out.add(new Pair(i, all[i].x));
            }
        }
        return out;
    }

    static void replaceOdd(Pair[] pairs) {
        for (int i = 0; i < pairs.length; i++) {
            if (i % 2 == 1) {
                pairs[i] = new Pair(-pairs[i].index, pairs[i].x + 1);
            }
        }
    }

    static void swapRows(int[][] rows) {
        int[] first = rows[0];
        rows[0] = rows[1];
        rows[1] = first;
        for (int j = 0; j < first.length; j++) {
            rows[0][j] -= rows[1][j] + 1;
        }
    }

    static void replaceRows(int[][] rows) {
        for (int i = 1; i < rows.length; i++) {
            int[] row = new int[rows[i].length];
            for (int j = 0; j < row.length; j++) {
                row[j] = rows[i][j] * i;
            }
            rows[i] = row;
        }
    }

    /** Each of these writes an array, a field and objects before it meets a speed of zero. */
    void divide(Particle[] all) {
        steps++;
        for (int i = 0; i < all.length; i++) {
            current[i % current.length]++;
            all[i].x += 100 / all[i].speed;
        }
    }

    void validate(Particle[] all) {
        steps++;
        for (Particle particle : all) {
            particle.x++;
            if (particle.speed == 0) {
                throw new Rejection(particle.speed);
            }
        }
    }

    void complain(Particle[] all) {
        steps++;
        for (Particle particle : all) {
            particle.x++;
            if (particle.speed == 0) {
                System.out.println("failures at rest");
            }
        }
    }

    @GpuExclude
    private static Particle[] particles(int count) {
        Particle[] all = new Particle[count];
        Arrays.setAll(all, i -> new Particle(i / 8.0, 1 + i * 7 % 11));
        return all;
    }

    static void run() {
        Particles state = new Particles();
        int[] first = state.current;
        state.smooth();
        show("objects", state.next == first, state.current, state.total, state.steps);
        state.smooth();
        show("objects", state.current == first, state.current, state.total, state.steps);

        Particle[] all = particles(100);
        state.collect(all);
        state.move(0.5);
        visit(all);
        show("objects", state.list, state.list.get(0) == all[0], all);
        Particle[] reversed = reversed(all);
        List<Pair> pairs = pairs(all);
        show("objects", reversed[0] == all[99], reversed[99] == all[0], fastest(all) == all[3], pairs);
        Pair[] replaced = pairs.toArray(new Pair[0]);
        replaceOdd(replaced);
        show("objects", replaced[0] == pairs.get(0), replaced[1] == pairs.get(1), replaced);
        all[5] = all[4];
        visit(all);
        show("objects", all.length, all);

        state.list.addAll(Arrays.asList(particles(MANY)));
        state.move(0.25);
        show("objects", state.list.toString().hashCode(), ForkJoinPool.commonPool().getPoolSize());
        rows();
        failures();
    }

    private static void rows() {
        int[][] rows = {ramp(6), {9, 8, 7, 6, 5, 4}, ramp(6)};
        int[][] before = rows.clone();
        swapRows(rows);
        show("objects", rows[0] == before[1], rows[1] == before[0], rows[2] == before[2], rows);
        before = rows.clone();
        replaceRows(rows);
        show("objects", rows[0] == before[0], rows[1] == before[1], rows, before);
    }

    @GpuExclude
    private static void failures() {
        for (int speed : new int[] {0, 5}) {
            Particles state = new Particles();
            Particle[] all = particles(80);
            all[60] = new Particle(0, speed);
            for (Consumer<Particle[]> call : List.<Consumer<Particle[]>>of(
                    state::divide, state::validate, state::complain)) {
                try {
                    call.accept(all);
                } catch (RuntimeException e) {
                    show("failures", rejections, e, e.getStackTrace()[0]);
                }
                show("failures", state.steps, state.current, all);
            }
        }
    }
}
