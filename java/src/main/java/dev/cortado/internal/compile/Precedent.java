package dev.cortado.internal.compile;

import java.lang.ref.WeakReference;
import java.nio.Buffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a call of a variant with many inputs from the last one, where nothing but scalars has changed. A model in kept
 * buffers has thousands of inputs, and most are final fields of objects that are the same each time.
 */
final class Precedent {
    /** Fewer are all read about as quickly. */
    static final int LEAST_INPUTS = 64;

    /** They are not final, but nothing changes them. */
    private static final Set<String> FIXED_IN_BUFFERS = Set.of("address", "capacity", "isReadOnly");

    private final @Nullable Input[] inputs;

    /** The inputs that may have changed although all before them have not. */
    private final int[] unsteady;

    /** For each input, the position of its first scalar. */
    private final int[] slots;

    /** Weak, so that it keeps no argument alive. */
    private volatile WeakReference<Last> last = new WeakReference<>(null);

    /** What is kept, and which arenas are open to it, depends on the thread. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Last(Call call, @Nullable Object[] bound, Thread thread) {}

    /** Takes the values of any call of the variant. */
    Precedent(@Nullable Input[] inputs, @Nullable Object[] values) {
        this.inputs = inputs;
        unsteady = IntStream.range(0, inputs.length).filter(at -> !isSteady(inputs[at])).toArray();
        slots = new int[inputs.length];
        Arguments counted = new Arguments(0, 0);
        for (int at = 0; at < inputs.length; at++) {
            slots[at] = counted.scalarCount();
            Input input = inputs[at];
            if (input != null) {
                input.bind(values[at], counted);
            }
        }
    }

    private boolean isSteady(@Nullable Input input) {
        if (input == null || hasRows(input)) {
            return input == null;
        }
        InputSource source = input.source();
        if (source instanceof InputSource.InstanceField own) {
            FieldAccess field = own.field();
            boolean isFixed = Buffer.class.isAssignableFrom(field.owner()) && FIXED_IN_BUFFERS.contains(field.name());
            return (isFixed || field.isFinal()) && staysSame(own.object());
        } else if (source instanceof InputSource.Same same) {
            return staysSame(same.first()) && staysSame(same.second());
        } else if (source instanceof InputSource.Value value) {
            return staysSame(value.input());
        } else if (source instanceof InputSource.Present present) {
            return staysSame(present.array());
        }
        return source instanceof InputSource.Memory
                || source instanceof InputSource.Length
                || source instanceof InputSource.Withheld;
    }

    /** Returns whether an input has its last value in any call that {@link #follow} makes. */
    private boolean staysSame(int at) {
        Input input = inputs[at];
        return input == null || (input.kind() != Input.Kind.SCALAR && !(input.source() instanceof InputSource.Root));
    }

    private static boolean hasRows(Input input) {
        return input.kind() == Input.Kind.RECTANGULAR || input.kind() == Input.Kind.RAGGED;
    }

    /** Returns whether a call uses off-heap memory only where that is kept, and waits for no earlier stage. */
    static boolean canBe(Call call) {
        MirrorUse use = call.kept();
        if (use == null || !use.neededOnHeap.isEmpty() || !use.readOnHeap.isEmpty()) {
            return false;
        }
        return Arrays.stream(call.arrays()).noneMatch(OffHeap.class::isInstance)
                && Arrays.stream(call.values()).noneMatch(Pending.class::isInstance);
    }

    /** {@code bound} has the call's arrays as they were before the kept ones were replaced. */
    void set(Call call, @Nullable Object[] bound) {
        last = new WeakReference<>(new Last(call, bound, Thread.currentThread()));
    }

    /** Returns null unless the call is the last one, but for its scalars. */
    @SuppressWarnings("ReferenceEquality")
    @Nullable Call follow(Roots roots) {
        Last known = last.get();
        if (known == null || known.thread != Thread.currentThread() || known.call.version() != Mirrors.version()) {
            return null;
        }
        @Nullable Object[] values = known.call.values().clone();
        long[] scalars = known.call.scalars().clone();
        for (int at : unsteady) {
            if (!update(at, roots, known, values, scalars)) {
                return null;
            }
        }
        return new Call(known.call, values, scalars);
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean update(int at, Roots roots, Last known, @Nullable Object[] values, long[] scalars) {
        Input input = Objects.requireNonNull(inputs[at]);
        Object now = input.source().read(roots, values);
        Object before = values[at];
        values[at] = now;
        if (now == null || before == null || now.getClass() != before.getClass()) {
            return now == before;
        }
        if (input.kind() == Input.Kind.SCALAR) {
            scalars[slots[at]] = Objects.requireNonNull(input.primitive()).bits(now);
            return true;
        }
        if (hasRows(input)) {
            // These are another object once a row has been replaced.
            Rows rows = now == before ? Rows.of((Object[]) now, Primitive.rank(input.type())) : null;
            return rows != null && Arrays.asList(known.bound).contains(rows);
        }
        boolean isNumber = input.kind() == Input.Kind.CONSTANT || input.kind() == Input.Kind.ADDRESS;
        // A lambda is a new object for new values, and its fields are all read again.
        boolean isLambda = input.source() instanceof InputSource.Root && now.getClass().isSynthetic();
        return now == before || (isNumber ? now.equals(before) : isLambda);
    }
}
