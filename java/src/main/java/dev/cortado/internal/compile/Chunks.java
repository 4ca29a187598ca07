package dev.cortado.internal.compile;

import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Shares a long loop over objects among the threads of the common pool, the caller among them. */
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

    /** For the agent's copy of the library: the pool is the program's, and joining uses up a thread's permit. */
    static void avoidCommonPool() {
        isAlone = true;
    }

    /** For a loop that only glances at each object. */
    static void glance(int count, Body body) {
        if (count < LEAST_GLANCED) {
            body.run(0, count);
        } else {
            run(count, body);
        }
    }

    private static void run(int count, Body body) {
        int chunks = Math.min(count / LEAST, MOST);
        if (chunks < 2 || isAlone) {
            body.run(0, count);
            return;
        }
        IntStream.range(0, chunks)
                .parallel()
                .forEach(at -> body.run((int) ((long) count * at / chunks), (int) ((long) count * (at + 1) / chunks)));
    }

    /** Runs a few tasks, each of which goes over {@code size} elements and does little with each. */
    static void each(int tasks, int size, IntConsumer task) {
        IntStream all = IntStream.range(0, tasks);
        ((size < LEAST_GLANCED || isAlone) ? all : all.parallel()).forEach(task);
    }

    /** For a loop that uses the fields of a class. Another thread would wait for its initialiser, and that for this. */
    static void run(Class<?> owner, int count, Body body) {
        if (count < 2 * LEAST || NativeAccess.isInitialised(owner)) {
            run(count, body);
        } else {
            body.run(0, count);
        }
    }
}
