package dev.cortado.agent.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The gate returns null to have a method run on the CPU, which it may do only while nothing has been written. */
class CommitTest {
    private static final Object[] DONE = {"result"};

    @BeforeAll
    static void connect() {
        Gate.connect(call -> ((Supplier<?>) ((Object[]) call[3])[0]).get());
    }

    private static Object enter(Supplier<?> agent) {
        return Gate.enter(0, CommitTest.class, "method()V", new Object[] {agent});
    }

    @Test
    void aFailureBeforeTheFirstWriteLeavesTheCallToTheCpu() {
        assertNull(enter(() -> {
            throw new OutOfMemoryError();
        }));
    }

    @Test
    void writesThatFailOnceAreFinished() {
        int[] attempts = {0};
        assertSame(DONE, enter(() -> Commit.repeating(DONE, () -> {
            if (attempts[0]++ == 0) {
                throw new OutOfMemoryError();
            }
        })));
        assertEquals(2, attempts[0]);
    }

    @Test
    void writesThatKeepFailingEndTheCallInsteadOfRerunningIt() {
        assertThrows(OutOfMemoryError.class, () -> enter(() -> Commit.repeating(DONE, () -> {
            throw new OutOfMemoryError();
        })));
        assertThrows(IllegalStateException.class, () -> enter(() -> Commit.repeating(DONE, () -> {
            throw new IllegalStateException();
        })));
    }
}
