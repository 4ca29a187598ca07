package dev.cortado.agent.programs;

import static dev.cortado.agent.programs.Scenarios.show;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** Calls that depend on the state of their thread, or on what another thread does to its own part of their data. */
final class Threading {
    private static final int ROUNDS = 100;

    private Threading() {}

    static void run() throws InterruptedException {
        permits();
        rows();
    }

    static int[] halves(int n) {
        int[] out = new int[n];
        for (int i = 0; i < n; i++) {
            out[i] = i / 2;
        }
        return out;
    }

    static void addToRow(int[][] rows, int row) {
        int[] own = rows[row];
        for (int i = 0; i < own.length; i++) {
            own[i] += i;
        }
    }

    /** The thread would sleep for good if the call used up its permit. */
    private static void permits() {
        LockSupport.unpark(Thread.currentThread());
        int[] out = halves(50_000);
        LockSupport.park();
        show("permits", out[out.length - 1]);
    }

    /** Another thread keeps replacing the first row, which the calls leave alone. */
    private static void rows() throws InterruptedException {
        int[][] rows = new int[2000][];
        Arrays.setAll(rows, row -> new int[4 + row % 2]);
        AtomicBoolean isDone = new AtomicBoolean();
        Thread owner = new Thread(() -> {
            for (int round = 0; !isDone.get(); round++) {
                rows[0] = new int[round % 4];
                LockSupport.parkNanos(20_000);
            }
        });
        addToRow(rows, 1);
        owner.start();
        for (int round = 0; round < ROUNDS; round++) {
            addToRow(rows, 1);
        }
        isDone.set(true);
        owner.join();
        show("rows", rows[1], rows[2]);
    }
}
