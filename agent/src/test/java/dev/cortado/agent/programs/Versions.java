package dev.cortado.agent.programs;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Defines a callee from other bytes than it offers as a resource, as happens when a running program is rebuilt. */
public final class Versions extends ClassLoader {
    private static final String PREFIX = Versions.class.getName() + "$";

    private Versions() {
        super(Versions.class.getClassLoader());
    }

    static final class Callee {
        static int pick(int a) {
            return Math.min(a, 1);
        }
    }

    public static final class Caller {
        public static int total(int n) {
            int total = 0;
            for (int i = 0; i < n; i++) {
                total += Callee.pick(i);
            }
            return total;
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        System.out.println(new Versions().loadClass(PREFIX + "Caller").getMethod("total", int.class).invoke(null, 4));
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith(PREFIX) || findLoadedClass(name) != null) {
            return super.loadClass(name, resolve);
        }
        try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
            String text = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1).replace("min", "max");
            return defineClass(name, text.getBytes(StandardCharsets.ISO_8859_1), 0, text.length());
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
