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
    private int made;

    Changes(@Nullable Object result) {
        this.result = result;
    }

    void add(Runnable store) {
        stores.add(store);
    }

    /** Makes the writes, and returns what the work returned. After a failure, it goes on from the store that failed. */
    public @Nullable Object commit() {
        for (; made < stores.size(); made++) {
            stores.get(made).run();
        }
        return result;
    }
}
