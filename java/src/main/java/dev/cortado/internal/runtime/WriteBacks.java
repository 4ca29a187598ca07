package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import java.util.Deque;
import java.util.Iterator;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A stream's write-backs, which one thread makes in order while later work is issued. */
final class WriteBacks {
    /** Each holds device memory, so work that adds to them may run only so far ahead. */
    private static final long MOST_BYTES_AHEAD = 256 << 20;

    private static final int SHARES_OF_MEMORY = 8;

    private final DeviceStream stream;
    private final Deque<WriteBack> pending = new ConcurrentLinkedDeque<>();
    private long bytes;
    private boolean running;

    WriteBacks(DeviceStream stream) {
        this.stream = stream;
    }

    synchronized void add(WriteBack writeBack) {
        if (!running) {
            Daemons.WRITE_BACKS.execute(this::drain);
            running = true;
        }
        pending.add(writeBack);
        bytes += writeBack.bytes();
    }

    boolean isEmpty() {
        return pending.isEmpty();
    }

    @Nullable WriteBack last() {
        return pending.peekLast();
    }

    /** Returns whether those added so far have finished, waiting for that if allowed. */
    boolean settle(boolean mayWait) {
        WriteBack last = last();
        return last == null || last.finished.settle(mayWait);
    }

    /** Returns the last that may change a heap array. */
    @Nullable WriteBack lastOf(Object array) {
        return lastThat(writeBack -> writeBack.mayChange(array));
    }

    /** Returns the last of the work up to a ticket. */
    @Nullable WriteBack lastWithin(long ticket) {
        return lastThat(writeBack -> writeBack.writer.ticket <= ticket);
    }

    /** Returns the one to wait for before issuing work that will add another. */
    synchronized @Nullable WriteBack inTheWay() {
        WriteBack first = pending.peekFirst();
        boolean isFarAhead = bytes > MOST_BYTES_AHEAD && first != pending.peekLast();
        return isFarAhead || bytes > stream.engine.memoryLimit / SHARES_OF_MEMORY ? first : null;
    }

    private @Nullable WriteBack lastThat(Predicate<WriteBack> matches) {
        for (Iterator<WriteBack> latest = pending.descendingIterator(); latest.hasNext(); ) {
            WriteBack writeBack = latest.next();
            if (matches.test(writeBack)) {
                return writeBack;
            }
        }
        return null;
    }

    private synchronized @Nullable WriteBack next() {
        running = !pending.isEmpty();
        return pending.peekFirst();
    }

    private void drain() {
        for (WriteBack writeBack; (writeBack = next()) != null; ) {
            GpuException failure = writeBack.run();
            synchronized (this) {
                pending.removeFirst();
                bytes -= writeBack.bytes();
            }
            writeBack.finished.end(failure);
            stream.settle(writeBack.writer.ticket, 0);
        }
    }
}
