package dev.cortado.agent.internal;

import dev.cortado.agent.internal.Tally.Why;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.OffHeap;
import org.jspecify.annotations.Nullable;

/** Keeps on the CPU the calls whose use of off-heap memory the program could tell from its own. */
final class OffHeapUse {
    private OffHeapUse() {}

    /** Returns why the call must stay, if it must. */
    static @Nullable Declined objectionTo(Call call) {
        for (int at = 0; at < call.arrays().length; at++) {
            if (call.arrays()[at] instanceof OffHeap span) {
                // A copy that failed part of the way would spoil the rerun, and another process may be watching.
                if (call.program().mayWrite(at)) {
                    return new Declined(Why.REFUSED, "it may write off-heap memory");
                }
                // Closing the arena meanwhile would fail, where without the agent it is the call that does.
                if (span.isCloseable()) {
                    return new Declined(Why.REFUSED, "it uses the memory of an arena that can be closed");
                }
            }
        }
        return null;
    }
}
