package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import java.lang.reflect.Array;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/** Flattening gives a row one copy for each place it is in, so a write to one would not be seen in the others. */
public final class SharedRows {
    private SharedRows() {}

    /** Throws a {@link Refusal} if a row is in two places among the arguments, and may be written in either. */
    public static void refuseIfWritten(Program program, @Nullable Object[] arrays) {
        if (!hasRows(arrays)) {
            return;
        }
        IdentityHashMap<Object, Boolean> written = new IdentityHashMap<>();
        IdentityHashMap<Object, Rows> flattened = new IdentityHashMap<>();
        for (int at = 0; at < arrays.length; at++) {
            Object array = program.mayRead(at) || program.mayWrite(at) ? arrays[at] : null;
            if (array instanceof Rows rows) {
                array = rows.source();
                flattened.put(array, rows);
            }
            if (array != null) {
                written.put(array, program.mayWrite(at) || written.getOrDefault(array, false));
            }
        }
        if (!written.containsValue(true)) {
            return;
        }
        IdentityHashMap<Object, Boolean> seen = new IdentityHashMap<>(written);
        for (Rows rows : flattened.values()) {
            boolean isWritten = written.getOrDefault(rows.source(), false);
            for (Object row : rows.rows()) {
                Boolean elsewhere = (row == null || Array.getLength(row) == 0) ? null : seen.put(row, isWritten);
                if (elsewhere != null && (elsewhere || isWritten)) {
                    throw refusal(program, rows);
                }
            }
        }
    }

    static boolean hasRows(@Nullable Object[] arrays) {
        for (Object array : arrays) {
            if (array instanceof Rows) {
                return true;
            }
        }
        return false;
    }

    private static Refusal refusal(Program program, Rows rows) {
        String message = program.position() + ": a row of the " + rows.source().getClass().getSimpleName()
                + " passed to " + program.kernelName() + " is also in another row or argument, and may be written."
                + " Give each place its own copy of the row.";
        return new Refusal(Reason.UNSUPPORTED, program.kernelName(), message);
    }
}
