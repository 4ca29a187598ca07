package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuArray;
import dev.cortado.GpuFuture;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.ResidentHandle;
import java.lang.reflect.Array;

/** The one implementation of {@link GpuArray}. */
public final class ArrayHandle<T> extends ResidentHandle implements GpuArray<T> {
    private final DeviceArray state;

    ArrayHandle(DeviceArray state) {
        this.state = state;
    }

    /** See {@link GpuArray#wrap}. */
    public static <T> GpuArray<T> wrap(T host) {
        Primitive elements = Primitive.ofArray(requireNonNull(host, "host").getClass());
        return new ArrayHandle<>(new DeviceArray(elements, Array.getLength(host), PrimitiveArrays.copyOf(host)));
    }

    /** See {@link GpuArray#allocate}. */
    public static <T> GpuArray<T> allocate(Class<T> type, int length) {
        Primitive elements = Primitive.ofArray(requireNonNull(type, "type"));
        if (length < 0) {
            throw new IllegalArgumentException("the length is negative: " + length);
        }
        return new ArrayHandle<>(new DeviceArray(elements, length, null));
    }

    /** Returns the state behind an array that is open. */
    static DeviceArray stateOf(GpuArray<?> array) {
        return (DeviceArray) ResidentHandle.of(array);
    }

    DeviceArray state() {
        return state;
    }

    @Override
    protected DeviceArray openState() {
        state.requireOpen();
        return state;
    }

    @Override
    @SuppressWarnings("unchecked")
    public T array() {
        JvmRun run = JvmRun.current();
        if (run == null) {
            throw new IllegalStateException("array() is for use inside submitted work; elsewhere use toHost()");
        }
        return (T) run.borrow(state);
    }

    @Override
    public GpuFuture<T> toHost() {
        return JvmRun.current() == null ? ArrayTasks.download(state, null) : ValueFuture.of(null, array());
    }

    @Override
    public GpuFuture<T> toHost(T into) {
        requireFit(requireNonNull(into, "into"));
        if (JvmRun.current() == null) {
            return ArrayTasks.download(state, into);
        }
        System.arraycopy(array(), 0, into, 0, state.length());
        return ValueFuture.of(null, into);
    }

    @Override
    public void write(T from) {
        requireFit(requireNonNull(from, "from"));
        if (JvmRun.current() == null) {
            ArrayTasks.overwrite(state, from);
        } else {
            System.arraycopy(from, 0, array(), 0, state.length());
        }
    }

    @Override
    public int length() {
        if (JvmRun.current() == null) {
            state.requireOpen();
        }
        Deadline.of(state.engine()).require(state.shaped);
        return state.length();
    }

    @Override
    public boolean isResident() {
        return state.allocation() != null;
    }

    @Override
    public void close() {
        ArrayTasks.close(state);
    }

    @Override
    public String toString() {
        String element = state.arrayType().getComponentType().getName();
        return "GpuArray(" + element + "[" + (state.shaped.isDone() ? state.length() : "?") + "])";
    }

    private void requireFit(Object host) {
        if (host.getClass() != state.arrayType()) {
            throw new IllegalArgumentException(host.getClass().getTypeName() + " is the wrong type for " + this);
        }
        if (Array.getLength(host) != length()) {
            throw new IllegalArgumentException(Array.getLength(host) + " is the wrong length for " + this);
        }
    }
}
