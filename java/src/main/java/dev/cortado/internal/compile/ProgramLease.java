package dev.cortado.internal.compile;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Frees the plans of unreachable programs whenever another is compiled. A {@code Cleaner} would keep a program's class
 * loader alive, and so the program. What is left when this loader goes is freed with the native library.
 */
final class ProgramLease extends PhantomReference<Program> {
    private static final ReferenceQueue<Program> EXPIRED = new ReferenceQueue<>();
    private static final Set<ProgramLease> LEASES = ConcurrentHashMap.newKeySet();

    private final long handle;

    private ProgramLease(Program program, long handle) {
        super(program, EXPIRED);
        this.handle = handle;
    }

    static void begin(Program program, long handle) {
        LEASES.add(new ProgramLease(program, handle));
        while (EXPIRED.poll() instanceof ProgramLease expired) {
            LEASES.remove(expired);
            NativeCompiler.release(expired.handle);
        }
    }
}
