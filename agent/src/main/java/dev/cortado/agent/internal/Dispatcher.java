package dev.cortado.agent.internal;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes each call that {@link Gate#enter} passes on to its method's {@link Offloader}. */
final class Dispatcher implements Function<Object[], @Nullable Object> {
    private final Services services;
    private final ClassValue<Map<String, Offloader>> offloaders = new ClassValue<>() {
        @Override
        protected Map<String, Offloader> computeValue(Class<?> owner) {
            Map<String, Offloader> methods = new HashMap<>();
            LoadedClasses.Original original = services.classes().original(owner);
            if (original != null) {
                for (Map.Entry<String, Candidate> method : original.candidates().entrySet()) {
                    methods.put(method.getKey(), new Offloader(owner, method.getValue(), services));
                }
            }
            return methods;
        }
    };

    Dispatcher(Services services) {
        this.services = services;
    }

    @Override
    public @Nullable Object apply(Object[] call) {
        // The compiler's thread runs the application's class loaders, and must not wait for itself.
        if (Background.isCurrent()) {
            return null;
        }
        Offloader offloader = offloaders.get((Class<?>) call[1]).get((String) call[2]);
        return offloader == null ? null : offloader.enter((int) call[0], (Object[]) call[3]);
    }
}
