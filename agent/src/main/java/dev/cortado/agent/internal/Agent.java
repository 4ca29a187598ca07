package dev.cortado.agent.internal;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import org.jspecify.annotations.Nullable;

/**
 * The entry point, and the only class that the application's loader loads. The rest of the agent and its copy of the
 * library have a loader of their own, so that it does not matter whether the application has Cortado too.
 */
public final class Agent {
    private static final String LIBRARY = "!/META-INF/cortado-agent/";

    private Agent() {}

    /** Called by the JVM before {@code main}. */
    public static void premain(@Nullable String options, Instrumentation instrumentation)
            throws IOException, ReflectiveOperationException {
        URL jar = Agent.class.getProtectionDomain().getCodeSource().getLocation();
        URL[] path = {jar, URI.create("jar:".concat(jar.toString()).concat(LIBRARY)).toURL()};
        // Even the platform's loader would hand over a Cortado that is on the module path.
        ClassLoader loader = new URLClassLoader("cortado-agent", path, null);
        Class<?> startup = loader.loadClass("dev.cortado.agent.internal.Startup");
        Method start = startup.getDeclaredMethod("start", String.class, Instrumentation.class);
        start.setAccessible(true);
        try {
            start.invoke(null, options == null ? "" : options, instrumentation);
        } catch (InvocationTargetException e) {
            if (!(e.getCause() instanceof IllegalArgumentException misuse)) {
                throw e;
            }
            // An exception from premain would abort the JVM, as if it had crashed.
            System.err.println("cortado-agent: " + misuse.getMessage());
            System.exit(1);
        }
    }
}
