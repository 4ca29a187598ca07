package dev.cortado.internal.runtime;

import org.jspecify.annotations.Nullable;

/**
 * A native graph, which is freed in its stream's turn or else with the stream. It does not refer to the work, which may
 * well refer to its own {@code GpuGraph}.
 */
final class GraphHandle {
    final long id;
    final Completion released = new Completion();

    private final DeviceStream stream;
    private volatile @Nullable Closing closing;

    private GraphHandle(DeviceStream stream) {
        this.stream = stream;
        id = Native.newGraph(stream.handle);
    }

    static GraphHandle open(DeviceStream stream) {
        // Under the lock, so that a stream which is closing cannot miss it.
        synchronized (Task.ORDER) {
            stream.requireOpen();
            GraphHandle handle = new GraphHandle(stream);
            stream.graphs.add(handle);
            return handle;
        }
    }

    static IllegalStateException closed() {
        return new IllegalStateException("the graph is closed");
    }

    void requireOpen() {
        if (closing != null) {
            throw closed();
        }
    }

    /** Returns what ends once the graph is freed, or has been left to its closing stream. */
    Completion close() {
        Closing task = new Closing();
        synchronized (Task.ORDER) {
            Closing earlier = closing;
            if (earlier != null) {
                return earlier.completion;
            }
            closing = task;
            try {
                task.enrol();
            } catch (IllegalStateException streamIsClosed) {
                task.completion.end(null);
                return task.completion;
            }
        }
        task.start();
        return task.completion;
    }

    /** Waits. */
    void free() {
        if (stream.graphs.remove(this)) {
            Native.graphClose(id);
            released.end(null);
        }
    }

    private final class Closing extends StreamWork {
        Closing() {
            super(GraphHandle.this.stream);
        }

        @Override
        void takeTurns() {
            this.stream.requireOpen();
            this.stream.append(this);
        }

        @Override
        long issue(boolean mayWait) {
            if (!mayWait) {
                return NOT_ISSUED;
            }
            free();
            return Native.streamMark(this.stream.handle);
        }
    }
}
