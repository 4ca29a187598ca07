package dev.cortado.agent.programs;

/** Calls whose callees and fields are in classes with static initialisers. */
final class Initialisation {
    private Initialisation() {}

    static final class Offset {
        static int value = 7;

        static {
            Scenarios.show("initialisation", "Offset");
        }
    }

    static final class Helper {
        static {
            Scenarios.show("initialisation", "Helper");
        }

        static int next(int value) {
            return value + 1;
        }
    }

    static class Base {
        static {
            Scenarios.show("initialisation", "Base");
        }

        int step() {
            return 3;
        }
    }

    static final class Derived extends Base {}

    interface Step {
        int[] MARK = announce("Step");

        int apply(int value);

        default int twice(int value) {
            return apply(apply(value));
        }
    }

    static int[] announce(String name) {
        Scenarios.show("initialisation", name);
        return new int[0];
    }

    static final class Plain {
        static int twice(int value) {
            return 2 * value;
        }
    }

    static final class Table {
        static final int[] SQUARES = squares(5);

        static int[] squares(int n) {
            int[] out = new int[n];
            for (int i = 0; i < n; i++) {
                out[i] = i * i;
            }
            return out;
        }
    }

    static void readsField(int[] a, boolean uses) {
        for (int i = 0; i < a.length; i++) {
            a[i] += uses ? Offset.value : 1;
        }
    }

    static void callsHelper(int[] a) {
        for (int i = 0; i < a.length; i++) {
            a[i] = Helper.next(a[i]);
        }
    }

    static void callsPlain(int[] a) {
        for (int i = 0; i < a.length; i++) {
            a[i] = Plain.twice(a[i]);
        }
    }

    static void creates(int[] a, boolean uses) {
        for (int i = 0; i < a.length; i++) {
            a[i] += uses ? new Derived().step() : 1;
        }
    }

    static void makesLambda(int[] a) {
        Step step = value -> value + 1;
        for (int i = 0; i < a.length; i++) {
            a[i] = step.twice(a[i]);
        }
    }

    static void run() {
        int[] a = new int[3];
        readsField(a, false);
        Scenarios.show("initialisation", a);
        readsField(a, true);
        readsField(a, true);
        callsHelper(a);
        Scenarios.show("initialisation", a);
        callsHelper(a);
        callsPlain(a);
        creates(a, false);
        Scenarios.show("initialisation", a);
        creates(a, true);
        creates(a, true);
        makesLambda(a);
        Scenarios.show("initialisation", a);
        makesLambda(a);
        Scenarios.show("initialisation", a, Table.SQUARES, Table.squares(4));
    }
}
