package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuArray;
import dev.cortado.GpuFuture;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.ResidentHandle;
import dev.cortado.internal.runtime.fallback.JvmRun;
import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.DeviceArray.OnDevice;
import dev.cortado.internal.runtime.memory.Download;
import dev.cortado.internal.runtime.memory.Owner;
import dev.cortado.internal.runtime.memory.Transfers;
import dev.cortado.internal.runtime.schedule.Completion;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/** The one implementation of {@link GpuArray}. */
public final class ArrayHandle<T> extends ResidentHandle implements GpuArray<T> {
    private static final Completion KNOWN = Completion.ended(null);

    private final DeviceArray state;

    /** Ends when the length is known. */
    private final Completion shaped;

    ArrayHandle(DeviceArray state, Completion shaped) {
        this.state = state;
        this.shaped = shaped;
    }

    /** See {@link GpuArray#wrap}. */
    public static <T> GpuArray<T> wrap(T host) {
        Primitive elements = Primitive.ofArray(requireNonNull(host, "host").getClass());
        return new ArrayHandle<>(new DeviceArray(elements, Array.getLength(host), Primitive.copyOf(host)), KNOWN);
    }

    /** See {@link GpuArray#allocate}. */
    public static <T> GpuArray<T> allocate(Class<T> type, int length) {
        Primitive elements = Primitive.ofArray(requireNonNull(type, "type"));
        if (length < 0) {
            throw new IllegalArgumentException("the length is negative: " + length);
        }
        return new ArrayHandle<>(new DeviceArray(elements, length, null), KNOWN);
    }

    /** Returns the state behind an array that is open. */
    static DeviceArray stateOf(GpuArray<?> array) {
        return (DeviceArray) ResidentHandle.of(array);
    }

    @Override
    public DeviceArray state() {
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
        return JvmRun.current() == null ? download(null) : BasicFuture.of(null, array());
    }

    @Override
    public GpuFuture<T> toHost(T into) {
        requireFit(requireNonNull(into, "into"));
        if (JvmRun.current() == null) {
            return download(into);
        }
        System.arraycopy(array(), 0, into, 0, state.length());
        return BasicFuture.of(null, into);
    }

    @Override
    public void write(T from) {
        requireFit(requireNonNull(from, "from"));
        if (JvmRun.current() == null) {
            Transfers.overwrite(state, from);
        } else {
            System.arraycopy(from, 0, array(), 0, state.length());
        }
    }

    @Override
    public int length() {
        if (JvmRun.current() == null) {
            state.requireOpen();
        }
        Owner owner = state.owner();
        if (shaped != KNOWN && owner != null) {
            owner.watchdog().require(shaped);
        }
        return state.length();
    }

    @Override
    public boolean isResident() {
        return state.resolve().contents() instanceof OnDevice;
    }

    @Override
    public void close() {
        Transfers.close(state);
    }

    @Override
    public String toString() {
        String element = state.arrayType().getComponentType().getName();
        return "GpuArray(" + element + "[" + (shaped.isDone() ? state.length() : "?") + "])";
    }

    private GpuFuture<T> download(@Nullable T into) {
        Download download = Transfers.download(state, into);
        return new BasicFuture<>((Route) state.owner(), download.completion, download::array, null);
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
