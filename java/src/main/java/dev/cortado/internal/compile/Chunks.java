package dev.cortado.internal.compile;

import dev.cortado.internal.runtime.schedule.Daemons;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Shares a long loop over objects among several threads, the caller among them. */
final class Chunks {
    /** Waking a thread takes about as long as visiting this many objects. */
    private static final int LEAST = 4096;

    /** Waking them all takes as long as clearing this many elements, or reading so many objects' headers. */
    private static final int LEAST_GLANCED = 1 << 17;

    private static final int MOST = 4 * Runtime.getRuntime().availableProcessors();

    /** The work on the indices from {@code from} up to {@code until}. */
    interface Body {
        void run(int from, int until);
    }

    private static volatile boolean isAlone;

    private Chunks() {}

    /** For the agent's copy of the library: starting a worker may use up the permit of one of the program's threads. */
    static void avoidCommonPool() {
        isAlone = true;
    }

    /** For a loop that only glances at each object. */
    static void glance(int count, Body body) {
        run(count, isWorthGlancingTogether(count) ? LEAST : Integer.MAX_VALUE, body);
    }

    static boolean isWorthGlancingTogether(int count) {
        return count >= LEAST_GLANCED;
    }

    /** Gives each thread {@code least} indices or more. */
    static void run(int count, int least, Body body) {
        int chunks = Math.min(count / least, MOST);
        if (chunks < 2 || isAlone()) {
            body.run(0, count);
        } else {
            Crew.run(chunks, at -> body.run(cut(count, at, chunks), cut(count, at + 1, chunks)));
        }
    }

    private static int cut(int count, int before, int chunks) {
        return (int) ((long) count * before / chunks);
    }

    private static boolean isAlone() {
        return isAlone && !Daemons.isWorker();
    }

    /** Runs a few tasks, each of which goes over {@code size} elements and does little with each. */
    static void each(int tasks, int size, IntConsumer task) {
        if (size < LEAST_GLANCED || isAlone()) {
            IntStream.range(0, tasks).forEach(task);
        } else {
            Crew.run(tasks, task);
        }
    }

    /** For a loop that uses the fields of a class. Another thread would wait for its initialiser, and that for this. */
    static void run(Class<?> owner, int count, Body body) {
        if (count < 2 * LEAST || NativeAccess.isInitialised(owner)) {
            run(count, LEAST, body);
        } else {
            body.run(0, count);
        }
    }
}
