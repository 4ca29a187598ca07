package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuArray;
import dev.cortado.GpuFuture;
import dev.cortado.internal.compile.OffHeap;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.ResidentHandle;
import dev.cortado.internal.runtime.fallback.JvmRun;
import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.DeviceArray.OnDevice;
import dev.cortado.internal.runtime.memory.Download;
import dev.cortado.internal.runtime.memory.HostRange;
import dev.cortado.internal.runtime.memory.Owner;
import dev.cortado.internal.runtime.memory.Transfers;
import dev.cortado.internal.runtime.memory.Writer;
import dev.cortado.internal.runtime.schedule.Completion;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ReadOnlyBufferException;
import org.jspecify.annotations.Nullable;

/** The one implementation of {@link GpuArray}. */
public final class ArrayHandle<T> extends ResidentHandle implements GpuArray<T> {
    private static final Completion KNOWN = Completion.ended(null);

    private final DeviceArray state;
    private final Writer writer;

    /** Ends when the length is known. */
    private final Completion shaped;

    ArrayHandle(DeviceArray state, Completion shaped) {
        this.state = state;
        this.shaped = shaped;
        writer = new Writer(state);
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
    public GpuFuture<T> toHost(int index, T into, int intoIndex, int length) {
        return download(index, rangeOf(requireNonNull(into, "into"), intoIndex, length), into);
    }

    @Override
    public <B extends Buffer> GpuFuture<B> toHost(int index, B into) {
        if (requireNonNull(into, "into").isReadOnly()) {
            throw new ReadOnlyBufferException();
        }
        return download(index, rangeOf(into), into);
    }

    @Override
    public void write(T from) {
        requireFit(requireNonNull(from, "from"));
        write(0, HostRange.of(from, 0, state.length()));
    }

    @Override
    public void write(int index, T from, int fromIndex, int length) {
        write(index, rangeOf(requireNonNull(from, "from"), fromIndex, length));
    }

    @Override
    public void write(int index, Buffer from) {
        write(index, rangeOf(requireNonNull(from, "from")));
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

    private <R> GpuFuture<R> download(int index, HostRange into, R value) {
        requireRoom(index, into);
        if (JvmRun.current() != null) {
            into.copyFrom(array(), index);
            return BasicFuture.of(null, value);
        }
        Completion download = Transfers.download(state, index, into);
        return new BasicFuture<>((Route) state.owner(), download, () -> value, null);
    }

    private void write(int index, HostRange from) {
        requireRoom(index, from);
        if (JvmRun.current() != null) {
            from.copyTo(array(), index);
        } else if (from.length() > 0 || state.length() == 0) {
            writer.write(index, from);
        }
    }

    private HostRange rangeOf(Object host, int index, int length) {
        requireType(host);
        int available = Array.getLength(host);
        if (index < 0 || length < 0 || length > available - index) {
            throw outOfBounds(index, length, host.getClass().getComponentType() + "[" + available + "]");
        }
        return HostRange.of(host, index, length);
    }

    private HostRange rangeOf(Buffer buffer) {
        Primitive elements = state.elements();
        Primitive own = OffHeap.elementsOf(buffer);
        if (own != elements && own != Primitive.BYTE) {
            String element = own.arrayType().getComponentType().getName();
            throw new IllegalArgumentException("a buffer of " + element + "s is the wrong type for " + this);
        }
        if (own == Primitive.BYTE && buffer.remaining() % elements.bytes() != 0) {
            throw new IllegalArgumentException(
                    "the " + buffer.remaining() + " bytes remaining are not a whole number of elements of " + this);
        }
        return HostRange.of(buffer, elements);
    }

    private void requireRoom(int index, HostRange range) {
        int length = length();
        if (index < 0 || range.length() > length - index) {
            throw outOfBounds(index, range.length(), this);
        }
    }

    private static IndexOutOfBoundsException outOfBounds(int index, int length, Object array) {
        return new IndexOutOfBoundsException(length + " elements from index " + index + " are not within " + array);
    }

    private void requireType(Object host) {
        if (host.getClass() != state.arrayType()) {
            throw new IllegalArgumentException(host.getClass().getTypeName() + " is the wrong type for " + this);
        }
    }

    private void requireFit(Object host) {
        requireType(host);
        if (Array.getLength(host) != length()) {
            throw new IllegalArgumentException(Array.getLength(host) + " is the wrong length for " + this);
        }
    }
}
