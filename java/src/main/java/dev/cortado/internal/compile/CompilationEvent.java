package dev.cortado.internal.compile;

import java.util.function.Supplier;
import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import org.jspecify.annotations.Nullable;

/** One compilation, for Flight Recorder. This class can be loaded only where the {@code jdk.jfr} module is. */
@Name("dev.cortado.Compilation")
@Label("GPU Compilation")
@Category("Cortado")
final class CompilationEvent extends Event {
    @Label("Work")
    @Nullable String work;

    @Label("Refused")
    boolean refused;

    static Call around(Supplier<Call> compiler) {
        CompilationEvent event = new CompilationEvent();
        event.begin();
        try {
            Call call = compiler.get();
            event.work = call.program().kernelName();
            return call;
        } catch (Refusal refusal) {
            event.work = refusal.kernel();
            event.refused = true;
            throw refusal;
        } finally {
            event.commit();
        }
    }
}
