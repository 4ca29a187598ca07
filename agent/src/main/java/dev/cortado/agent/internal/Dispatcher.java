package dev.cortado.agent.internal;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes each call that {@link Gate#enter} passes on to its method's {@link Offloader}. */
final class Dispatcher implements Function<Object[], @Nullable Object> {
    /**
     * Of {@link #descend}: 42 KiB once it is compiled, and 140 KiB before. A call that loads the agent's classes takes
     * about 26 KiB on JDK 25, and a thread of 256 KiB has about 160 to give.
     */
    private static final int FRAMES_NEEDED = 896;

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
        long start = System.nanoTime();
        descend(FRAMES_NEEDED, start, start, start, start);
        // The compiler's thread runs the application's class loaders, and must not wait for itself.
        if (Background.isCurrent()) {
            return null;
        }
        Offloader offloader = offloaders.get((Class<?>) call[1]).get((String) call[2]);
        return offloader == null ? null : offloader.enter((int) call[0], (Object[]) call[3], start);
    }

    /**
     * Overflows a stack that is nearly full, while that does no harm. Later it could strike in a lock or a static
     * initialiser, and leave it broken for good. The numbers only make the frames large.
     */
    private static long descend(int frames, long a, long b, long c, long d) {
        return frames == 0 ? a : (descend(frames - 1, b, c, d, a) * a + b) * c + d;
    }
}
