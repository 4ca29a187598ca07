package dev.cortado.agent.internal;

import static dev.cortado.internal.compile.PackedArray.lengthOf;
import static dev.cortado.internal.compile.PackedArray.sourceOf;
import static dev.cortado.internal.compile.PackedArray.typeOf;

import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.PackedArray;
import dev.cortado.internal.compile.Packing;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Stands between the device and an array that a call may write. The runtime writes arrays back one after another, and a
 * failure part of the way would spoil the rerun. So it gets a copy, and only once all has gone well do the changed
 * elements reach the array.
 */
final class StagedArray implements PackedArray {
    private final Object argument;
    private final Object[] rows;
    private final Object before;
    private final Object after;

    private StagedArray(Object argument, Scratch scratch) {
        this.argument = argument;
        // Not the rows that it has now: another thread may have replaced one of its own, by one of another length.
        rows = argument instanceof PackedArray packed ? withoutNulls(packed.rows()) : new Object[] {argument};
        before = scratch.take(typeOf(argument), lengthOf(argument));
        after = scratch.take(typeOf(argument), lengthOf(argument));
        int start = 0;
        for (Object row : rows) {
            System.arraycopy(row, 0, before, start, Array.getLength(row));
            start += Array.getLength(row);
        }
        // Not from the rows again, where another thread may have written since.
        System.arraycopy(before, 0, after, 0, lengthOf(argument));
    }

    /** Puts a staged array in the place of each that is {@link #exposed}, and returns them. */
    static StagedArray[] stage(Call call, Scratch scratch) {
        IdentityHashMap<Object, StagedArray> staged = new IdentityHashMap<>();
        exposed(call).forEach((source, argument) -> staged.put(source, new StagedArray(argument, scratch)));
        @Nullable Object[] arrays = call.arrays();
        for (int at = 0; at < arrays.length; at++) {
            Object argument = arrays[at];
            StagedArray substitute = argument == null ? null : staged.get(sourceOf(argument));
            arrays[at] = substitute == null ? argument : substitute;
        }
        return staged.values().toArray(new StagedArray[0]);
    }

    /** Returns the arguments that the call may write, by the application's objects for them. */
    static IdentityHashMap<Object, Object> written(Call call) {
        IdentityHashMap<Object, Object> written = new IdentityHashMap<>();
        for (int at = 0; at < call.arrays().length; at++) {
            Object argument = call.arrays()[at];
            if (argument != null && call.program().mayWrite(at)) {
                written.put(sourceOf(argument), argument);
            }
        }
        return written;
    }

    /** Returns those of them that the application can see. A column reaches its objects only with the changes. */
    static IdentityHashMap<Object, Object> exposed(Call call) {
        IdentityHashMap<Object, Object> exposed = written(call);
        for (Object column : Packing.columns(call)) {
            exposed.remove(column);
        }
        return exposed;
    }

    /** Only once the runtime has finished with the call. */
    void release(Scratch scratch) {
        scratch.giveBack(before);
        scratch.giveBack(after);
    }

    /** Allocates nothing and loads no class, so that it cannot stop half way. */
    void commit() {
        int start = 0;
        for (Object row : rows) {
            copyChanges(start, row);
            start += Array.getLength(row);
        }
    }

    @Override
    public Class<?> arrayType() {
        return after.getClass();
    }

    @Override
    public int length() {
        return Array.getLength(after);
    }

    @Override
    public Object source() {
        return sourceOf(argument);
    }

    @Override
    public @Nullable Object part(int depth, int position) {
        return argument instanceof PackedArray packed ? packed.part(depth, position) : argument;
    }

    /** The runtime sees the copy alone. */
    @Override
    public Object[] rows() {
        return new Object[] {after};
    }

    @Override
    public int start(int row) {
        return row == 0 ? 0 : length();
    }

    private static Object[] withoutNulls(@Nullable Object[] rows) {
        List<Object> present = new ArrayList<>();
        for (Object row : rows) {
            if (row != null) {
                present.add(row);
            }
        }
        return present.toArray();
    }

    /** Java has no loop for all primitive types. Floats are compared by their bits, for the sake of -0.0 and NaN. */
    private void copyChanges(int start, Object row) {
        if (row instanceof float[] to && before instanceof float[] old && after instanceof float[] now) {
            for (int i = 0, at = start; i < to.length; i++, at++) {
                if (Float.floatToRawIntBits(now[at]) != Float.floatToRawIntBits(old[at])) {
                    to[i] = now[at];
                }
            }
        } else if (row instanceof double[] to && before instanceof double[] old && after instanceof double[] now) {
            for (int i = 0, at = start; i < to.length; i++, at++) {
                if (Double.doubleToRawLongBits(now[at]) != Double.doubleToRawLongBits(old[at])) {
                    to[i] = now[at];
                }
            }
        } else if (row instanceof int[] to && before instanceof int[] old && after instanceof int[] now) {
            for (int i = 0, at = start; i < to.length; i++, at++) {
                if (now[at] != old[at]) {
                    to[i] = now[at];
                }
            }
        } else if (row instanceof long[] to && before instanceof long[] old && after instanceof long[] now) {
            for (int i = 0, at = start; i < to.length; i++, at++) {
                if (now[at] != old[at]) {
                    to[i] = now[at];
                }
            }
        } else if (row instanceof byte[] to && before instanceof byte[] old && after instanceof byte[] now) {
            for (int i = 0, at = start; i < to.length; i++, at++) {
                if (now[at] != old[at]) {
                    to[i] = now[at];
                }
            }
        } else if (row instanceof short[] to && before instanceof short[] old && after instanceof short[] now) {
            for (int i = 0, at = start; i < to.length; i++, at++) {
                if (now[at] != old[at]) {
                    to[i] = now[at];
                }
            }
        } else if (row instanceof char[] to && before instanceof char[] old && after instanceof char[] now) {
            for (int i = 0, at = start; i < to.length; i++, at++) {
                if (now[at] != old[at]) {
                    to[i] = now[at];
                }
            }
        } else if (row instanceof boolean[] to && before instanceof boolean[] old && after instanceof boolean[] now) {
            for (int i = 0, at = start; i < to.length; i++, at++) {
                if (now[at] != old[at]) {
                    to[i] = now[at];
                }
            }
        }
    }
}
