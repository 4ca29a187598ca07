package dev.cortado.agent.internal;

import dev.cortado.internal.compile.Changes;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Makes a call's writes, on the thread that made the call. From the first of them the method must not run again, so
 * nothing is thrown from here on: {@link Gate#enter} would take that for a call that has yet to run.
 */
final class Commit {
    /** A store to a field may need heap or stack that a moment later is there. */
    private static final int ATTEMPTS = 3;

    private Commit() {}

    /** Returns {@code result} with its one element in place, or else the failure that the program has to be given. */
    static Object make(StagedArray[] staged, @Nullable Object[] result) {
        Object value = result[0];
        return repeating(result, () -> {
            // A thread that finds a new object by a race must still see its final fields.
            VarHandle.releaseFence();
            for (StagedArray array : staged) {
                array.commit();
            }
            result[0] = value instanceof Changes changes ? changes.commit() : value;
        });
    }

    /** Runs writes that are safe to repeat. Returns {@code done} once they succeed, or else their last failure. */
    static Object repeating(Object done, Runnable writes) {
        for (int attempt = 1; ; attempt++) {
            try {
                writes.run();
                return done;
            } catch (RuntimeException | Error failure) {
                if (attempt == ATTEMPTS) {
                    return failure;
                }
            }
        }
    }
}
