package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLConnection;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Gets class files from their class loaders. */
final class ClassFiles {
    /** Stands for a file that must be read anew each time. */
    private static final byte[] REVISABLE = new byte[0];

    private static final ClassValue<byte[]> FILES = new ClassValue<>() {
        @Override
        protected byte[] computeValue(Class<?> type) {
            return isFromJShell(type) ? REVISABLE : read(type);
        }
    };

    private ClassFiles() {}

    /** One version of a class whose methods may be replaced, as JShell does when one is entered again. */
    static final class Revision {
        final byte[] file;

        private final Class<?> type;

        Revision(Class<?> type) {
            this.type = type;
            file = read(type);
        }

        boolean isCurrent() {
            return Arrays.equals(file, read(type));
        }
    }

    static boolean isRevisable(Class<?> type) {
        return FILES.get(type) == REVISABLE;
    }

    /** For a class that is not revisable. */
    static byte[] of(Class<?> type) {
        return FILES.get(type);
    }

    private static boolean isFromJShell(Class<?> type) {
        URL url = type.getPackageName().equals("REPL") ? type.getResource(resourceName(type)) : null;
        return url != null && url.getProtocol().equals("jshell");
    }

    private static String resourceName(Class<?> type) {
        return "/" + type.getName().replace('.', '/') + ".class";
    }

    /** A loader that prefers its own classes to its parent's may still offer the parent's namesake as the resource. */
    private static @Nullable InputStream open(Class<?> type) throws IOException {
        if (type.getClassLoader() instanceof URLClassLoader loader) {
            String path = resourceName(type).substring(1);
            URL own = loader.findResource(path);
            if (own != null && !own.toString().equals(String.valueOf(loader.getResource(path)))) {
                URLConnection connection = own.openConnection();
                // A cached jar would stay open after its loader is closed.
                connection.setUseCaches(false);
                return connection.getInputStream();
            }
        }
        return type.getResourceAsStream(resourceName(type));
    }

    private static byte[] read(Class<?> type) {
        String problem = "its class loader does not offer it as a resource";
        try (InputStream file = open(type)) {
            if (file != null) {
                return file.readAllBytes();
            }
        } catch (IOException e) {
            problem = e.toString();
        }
        throw new LinkFailure(
                Reason.CLASS_UNAVAILABLE,
                "the class file of " + type.getName() + " cannot be read: " + problem,
                "Compile the class to a directory or a jar on the class path.");
    }
}
