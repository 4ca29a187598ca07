package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.PackedArray;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The heap arrays that issued work writes, and their way back from the device. */
final class WriteBack {
    final Lineage writer;

    /** Ends when the arrays are as they will be left, with a failure only if copying them failed. */
    final Completion finished = new Completion();

    private final Object @Nullable [] heap;
    private final IdentityHashMap<Object, Integer> indices = new IdentityHashMap<>(4);
    private final List<Runnable> unpackings = new ArrayList<>(0);
    private long bytes;

    /** Null once they have been run. */
    private @Nullable List<Runnable> followers = new ArrayList<>(0);

    /** {@code arrays} are the work's arguments. */
    WriteBack(Lineage writer, Frame frame, Reply reply, @Nullable Object[] arrays) {
        this.writer = writer;
        heap = frame.heap();
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (reply.wrote(parameter) && frame.isOnHeap(parameter)) {
                Object flat = frame.flat(parameter);
                if (indices.put(flat, frame.heapIndex(parameter)) == null) {
                    bytes += PrimitiveArrays.bytesOf(flat);
                }
                if (arrays[parameter] instanceof PackedArray packed) {
                    unpackings.add(() -> packed.unpack(flat));
                }
            }
        }
    }

    long bytes() {
        return bytes;
    }

    /** Any array may be a row of an array of arrays. */
    boolean mayChange(Object array) {
        return !unpackings.isEmpty() || indices.containsKey(array);
    }

    /** Returns whether {@code user} can take from the device an array that this may change. */
    boolean canLendTo(Lineage user) {
        return unpackings.isEmpty() && user.follows(writer);
    }

    /** Returns the index by which the native library knows the array's copy. */
    int indexOf(Object array) {
        return indices.getOrDefault(array, -1);
    }

    /** Has {@code action} see the arrays before the application or later work can. Returns false if it is too late. */
    synchronized boolean thenRun(Runnable action) {
        return followers != null && followers.add(action);
    }

    /** Waits for the work, and returns what went wrong in copying, if anything did. */
    @Nullable GpuException run() {
        try {
            if (Native.jobWriteBack(writer.stream.handle, writer.ticket, heap)) {
                unpackings.forEach(Runnable::run);
            }
            return null;
        } catch (RuntimeException | Error e) {
            return Failures.from(e);
        } finally {
            takeFollowers().forEach(Runnable::run);
        }
    }

    private synchronized List<Runnable> takeFollowers() {
        List<Runnable> taken = requireNonNull(followers);
        followers = null;
        return taken;
    }
}
