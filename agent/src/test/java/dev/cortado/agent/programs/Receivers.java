package dev.cortado.agent.programs;

import static dev.cortado.agent.programs.Scenarios.ramp;
import static dev.cortado.agent.programs.Scenarios.show;

import java.util.function.Supplier;

/** Instance methods, entered in each of the ways that Java has. */
final class Receivers {
    private Receivers() {}

    interface Series {
        int term(int i);

        default int[] terms(int n) {
            int[] out = new int[n];
            for (int i = 0; i < n; i++) {
                out[i] = term(i);
            }
            return out;
        }
    }

    static class Base implements Series {
        final int[] cells = ramp(40);

        @Override
        public int term(int i) {
            return i + 1;
        }

        void step() {
            for (int i = 0; i < cells.length; i++) {
                cells[i] += term(i);
            }
        }

        private void mark() {
            for (int i = 0; i < cells.length; i++) {
                cells[i] ^= 1;
            }
        }
    }

    static class Heir extends Base {
        @Override
        public int term(int i) {
            return i * i;
        }

        Heir halve() {
            for (int i = 0; i < cells.length; i++) {
                cells[i] /= 2;
            }
            return this;
        }
    }

    /** It prints, so its own methods stay on the CPU and enter those that they override. */
    static final class Overrider extends Base {
        @Override
        void step() {
            super.step();
            show("receivers", "stepped");
        }

        @Override
        public int[] terms(int n) {
            show("receivers", "asked");
            return super.terms(n + 1);
        }

        void mark() {
            cells[0] = -1;
        }
    }

    /** Its override compiles, so taking it for the method that was entered would double the cells twice. */
    static final class Doubler extends Base {
        @Override
        void step() {
            super.step();
            for (int i = 0; i < cells.length; i++) {
                cells[i] *= 2;
            }
        }

        void stepOnly() {
            super.step();
        }
    }

    static final class Squares implements Supplier<long[]> {
        private final long[] table;

        Squares(int n) {
            table = new long[n];
            for (int i = 0; i < n; i++) {
                table[i] = i;
            }
            square();
        }

        private void square() {
            for (int i = 0; i < table.length; i++) {
                table[i] *= table[i];
            }
        }

        @Override
        public long[] get() {
            long[] out = new long[table.length];
            for (int i = 0; i < out.length; i++) {
                out[i] = table[i] + 1;
            }
            return out;
        }
    }

    record Scale(double factor) {
        double total(double[] a, long skipped, double start) {
            for (int i = (int) skipped; i < a.length; i++) {
                start += factor * a[i];
            }
            return start;
        }
    }

    static void run() {
        for (Base receiver : new Base[] {new Base(), new Heir(), new Overrider(), new Doubler()}) {
            receiver.step();
            receiver.mark();
            show("receivers", receiver.cells, receiver.terms(5));
        }
        Doubler doubler = new Doubler();
        doubler.stepOnly();
        Heir heir = new Heir();
        Supplier<long[]> squares = new Squares(9);
        show("receivers", doubler.cells, heir.halve() == heir, heir.cells, squares.get());
        show("receivers", new Scale(0.1).total(new double[] {1, 2, 3, 4}, 1, 0.5));
        Series lambda = i -> 3 * i;
        show("receivers", lambda.terms(4));
    }
}
