package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Flattening gives a row one copy for each place it is in, so a write to one would not be seen in the others. */
public final class SharedRows {
    /** Fewer rows are checked again in about the time that it takes to remember them. */
    private static final int WORTH_REMEMBERING = 64;

    private SharedRows() {}

    /** An argument that is {@link Rows} or a primitive array. */
    private record Use(Object argument, boolean isWritten) {
        @Nullable Object[] rows() {
            return argument instanceof Rows packed ? packed.rows() : new Object[] {argument};
        }

        /** Returns false only if no row can be in both. */
        boolean mayShareWith(Rows other) {
            if (argument instanceof Rows rows) {
                return other.mayShareWith(rows);
            }
            int length = Array.getLength(argument);
            return argument.getClass() == other.arrayType() && other.mayHaveLengthWithin(length, length);
        }
    }

    /** Uses in which no row was shared. It keeps none of them alive. */
    private record Verdict(List<WeakReference<Object>> arguments, List<Boolean> written) {
        static Verdict of(List<Use> uses) {
            return new Verdict(
                    uses.stream().map(use -> new WeakReference<>(use.argument)).toList(),
                    uses.stream().map(Use::isWritten).toList());
        }

        boolean covers(List<Use> uses) {
            boolean isSame = uses.size() == arguments.size();
            for (int at = 0; isSame && at < uses.size(); at++) {
                Use use = uses.get(at);
                isSame = arguments.get(at).refersTo(use.argument) && (written.get(at) || !use.isWritten);
            }
            return isSame;
        }
    }

    /** Throws a {@link Refusal} if a row is in two places among the arguments, and may be written in either. */
    public static void refuseIfWritten(Program program, @Nullable Object[] arrays) {
        if (!hasRows(arrays)) {
            return;
        }
        List<Use> uses = suspects(usesOf(program, arrays));
        Rows first = null;
        long count = 0;
        for (Use use : uses) {
            if (use.argument instanceof Rows rows) {
                first = first == null ? rows : first;
                count += rows.rows().length;
            }
        }
        if (first == null || (first.fitWith instanceof Verdict verdict && verdict.covers(uses))) {
            return;
        }
        Repeats repeats = new Repeats();
        uses.forEach(use -> repeats.add(use.rows(), use.isWritten));
        int[] places = repeats.findWritten();
        if (places != null) {
            Object found = uses.get(Math.max(places[0], places[1])).argument;
            Object other = uses.get(Math.min(places[0], places[1])).argument;
            throw refusal(program, PackedArray.sourceOf(found instanceof Rows ? found : other));
        }
        if (count >= WORTH_REMEMBERING) {
            first.fitWith = Verdict.of(uses);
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

    /** Returns one for each array on the heap that the program uses, however many parameters it is. */
    private static List<Use> usesOf(Program program, @Nullable Object[] arrays) {
        IdentityHashMap<Object, Integer> positions = new IdentityHashMap<>(arrays.length);
        List<Use> uses = new ArrayList<>();
        for (int at = 0; at < arrays.length; at++) {
            Object array = program.mayRead(at) || program.mayWrite(at) ? arrays[at] : null;
            if (array instanceof Rows || (array != null && array.getClass().isArray())) {
                Use use = new Use(array, program.mayWrite(at));
                Integer earlier = positions.putIfAbsent(PackedArray.sourceOf(array), uses.size());
                if (earlier == null) {
                    uses.add(use);
                } else if (use.isWritten) {
                    uses.set(earlier, use);
                }
            }
        }
        return uses;
    }

    /** A clash needs rows on one side and a write on one side, and a call may have hundreds of arrays with neither. */
    private static List<Use> suspects(List<Use> uses) {
        boolean[] isSuspect = new boolean[uses.size()];
        for (int at = 0; at < uses.size(); at++) {
            for (int other = 0; uses.get(at).argument instanceof Rows rows && other < uses.size(); other++) {
                if ((uses.get(at).isWritten || uses.get(other).isWritten) && uses.get(other).mayShareWith(rows)) {
                    isSuspect[at] = true;
                    isSuspect[other] = true;
                }
            }
        }
        List<Use> suspects = new ArrayList<>();
        for (int at = 0; at < uses.size(); at++) {
            if (isSuspect[at]) {
                suspects.add(uses.get(at));
            }
        }
        return suspects;
    }

    private static Refusal refusal(Program program, Object source) {
        String message = program.position() + ": a row of the " + source.getClass().getSimpleName()
                + " passed to " + program.kernelName() + " is also in another row or argument, and may be written."
                + " Give each place its own copy of the row.";
        return new Refusal(Reason.UNSUPPORTED, program.kernelName(), message);
    }
}
