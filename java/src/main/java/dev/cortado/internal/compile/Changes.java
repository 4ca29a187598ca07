package dev.cortado.internal.compile;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of work that writes to objects outside it, with those writes still to be made. All new objects exist by
 * now, so a full heap cannot leave the writes half made.
 */
public final class Changes {
    private final @Nullable Object result;
    private final List<Runnable> stores = new ArrayList<>();

    Changes(@Nullable Object result) {
        this.result = result;
    }

    void add(Runnable store) {
        stores.add(store);
    }

    /** Makes the writes, and returns what the work returned. This is safe to repeat. */
    public @Nullable Object commit() {
        for (int at = 0; at < stores.size(); at++) {
            stores.get(at).run();
        }
        return result;
    }
}
