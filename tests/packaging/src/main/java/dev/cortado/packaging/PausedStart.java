package dev.cortado.packaging;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

/** Starts Cortado from the jar that it is given, and stops in the middle of unpacking until its input ends. */
public final class PausedStart extends URLClassLoader {
    private PausedStart(URL jar) {
        super(new URL[] {jar}, ClassLoader.getPlatformClassLoader());
    }

    /** Takes Cortado's jar. */
    public static void main(String[] args) throws Exception {
        try (PausedStart loader = new PausedStart(Path.of(args[0]).toUri().toURL())) {
            Class<?> executor = loader.loadClass("dev.cortado.GpuExecutor");
            try (AutoCloseable gpu = (AutoCloseable) executor.getMethod("open").invoke(null)) {
                System.out.println("available: " + executor.getMethod("isAvailable").invoke(gpu));
            }
        }
    }

    @Override
    public InputStream getResourceAsStream(String name) {
        InputStream resource = super.getResourceAsStream(name);
        return !name.contains("/native/") ? resource : new FilterInputStream(resource) {
            private int reads;

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                if (++reads == 10) {
                    System.out.println("unpacking");
                    System.in.readAllBytes();
                }
                return super.read(into, offset, length);
            }
        };
    }
}
