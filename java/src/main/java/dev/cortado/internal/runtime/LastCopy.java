package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.KeptData;
import dev.cortado.internal.compile.Mirror;
import dev.cortado.internal.compile.Selection.Range;
import dev.cortado.internal.runtime.memory.KeptArray;
import dev.cortado.internal.runtime.memory.KeptElsewhere;
import dev.cortado.internal.runtime.schedule.Failure;
import java.util.List;

/** The copy to the heap with which a residency closes. It goes on past what it cannot copy. */
final class LastCopy {
    private LastCopy() {}

    /** Adds what goes wrong to {@code problems}. */
    static void make(KeptData some, Loan loan, List<RuntimeException> problems) {
        if (!some.hasItsShape()) {
            problems.add(KeptElsewhere.orChanged(some, 0, "a row or an object of " + some + " was replaced"));
        }
        for (Mirror mirror : some.mirrors) {
            KeptArray kept = KeptArray.of(mirror);
            List<Range> whole = List.of(new Range(0, mirror.bytes));
            try {
                kept.requireUnchanged(whole);
                loan.download(mirror, whole);
            } catch (Failure.Inherited e) {
                // If the application knows of the failure and no other work's results go with it, all is as it was.
                if (kept.hasOnlyCopy() || !e.failure.wasDeliveredBy(Failure.now())) {
                    problems.add(lost(mirror, e.failure.deliver()));
                }
            } catch (RuntimeException e) {
                problems.add(e);
            }
        }
    }

    /** It is a new exception, since the old one may be on its way out of the very statement that closes. */
    private static GpuException lost(Mirror mirror, GpuException failure) {
        String message = mirror + " was not written back, and has the values of its last copy: ";
        return Failures.of(failure.getKind(), message + failure.getMessage(), failure.getReason(),
                failure.getKernel(), failure.getCause());
    }
}
