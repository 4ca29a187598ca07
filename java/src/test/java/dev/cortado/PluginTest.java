package dev.cortado;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A plug-in's loader often prefers its own classes to its parent's, and leaves the search for resources as it is. */
class PluginTest {
    private static final String NAME = Shared.class.getName();

    public static final class Shared {
        public static int total(int n) {
            int total = 0;
            for (int i = 0; i < n; i++) {
                total += Math.min(i, 1);
            }
            return total;
        }
    }

    @Test
    void thePluginsVersionOfAClassIsCompiled(@TempDir Path folder) throws IOException, ReflectiveOperationException {
        String path = NAME.replace('.', '/') + ".class";
        Files.createDirectories(folder.resolve(path).getParent());
        try (InputStream in = Shared.class.getResourceAsStream("/" + path)) {
            String otherVersion = new String(in.readAllBytes(), ISO_8859_1).replace("min", "max");
            Files.writeString(folder.resolve(path), otherVersion, ISO_8859_1);
        }
        try (GpuExecutor gpu = TestDevice.open(); URLClassLoader plugin = childFirst(folder)) {
            Method total = plugin.loadClass(NAME).getMethod("total", int.class);
            assertEquals(7, gpu.<Integer>submitWithArgs(total, 4).get());
            assertEquals(3, gpu.submit(() -> Shared.total(4)).get());
        }
    }

    private static URLClassLoader childFirst(Path folder) throws IOException {
        return new URLClassLoader(new URL[] {folder.toUri().toURL()}, Shared.class.getClassLoader()) {
            @Override
            public Class<?> loadClass(String name) throws ClassNotFoundException {
                return name.equals(NAME) && findLoadedClass(name) == null ? findClass(name) : super.loadClass(name);
            }
        };
    }
}
