package dev.cortado.internal.runtime.memory;

import dev.cortado.internal.compile.KeptData;
import dev.cortado.internal.compile.Mirror;
import dev.cortado.internal.compile.MirrorUse;
import dev.cortado.internal.compile.Mirrors;
import org.jspecify.annotations.Nullable;

/** Says that kept data is not where a call needs it. Nothing has been queued, and the call is to be made again. */
public final class KeptElsewhere extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** What another thread has borrowed or released. */
    public final transient @Nullable KeptData away;

    /** Or else the call that needs data on the heap. */
    public final transient @Nullable MirrorUse use;

    KeptElsewhere(KeptData away) {
        this(away, null);
    }

    public KeptElsewhere(MirrorUse use) {
        this(null, use);
    }

    private KeptElsewhere(@Nullable KeptData away, @Nullable MirrorUse use) {
        super(null, null, false, false);
        this.away = away;
        this.use = use;
    }

    /** Throws if another thread has borrowed a mirror, and so may have been writing what a call has read. */
    public static void requireOnDevice(Mirror mirror) {
        if (!mirror.data.isOnDevice()) {
            throw new KeptElsewhere(mirror.data);
        }
    }

    /**
     * Returns what to throw for a change on the heap. It may be a borrower's, unless there has been none since {@code
     * version}.
     */
    public static RuntimeException orChanged(KeptData data, int version, String change) {
        boolean isMine = !data.isKeptHere() && !data.isReleased();
        return isMine || (data.isOnDevice() && Mirrors.version() == version)
                ? new IllegalStateException(change + " on the heap while it was kept on the device;"
                        + " call write on its GpuResidency after such a change")
                : new KeptElsewhere(data);
    }
}
