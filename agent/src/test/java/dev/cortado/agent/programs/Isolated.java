package dev.cortado.agent.programs;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;

/**
 * Runs {@link Annotated}, as a class file of Java 1.4, in a loader that sees only the boot loader and offers no
 * resource, and then lets go of it.
 */
public final class Isolated extends ClassLoader {
    private static final int VERSION_OFFSET = 7;
    private static final byte JAVA_1_4 = 48;

    private Isolated() {
        super(null);
    }

    public static void main(String[] args) throws ReflectiveOperationException, IOException, InterruptedException {
        WeakReference<ClassLoader> loader = run();
        for (int attempt = 0; attempt < 200 && !loader.refersTo(null); attempt++) {
            System.gc();
            Thread.sleep(50);
        }
        System.out.println("unloaded " + loader.refersTo(null));
    }

    private static WeakReference<ClassLoader> run() throws ReflectiveOperationException, IOException {
        Isolated loader = new Isolated();
        try (InputStream in = Isolated.class.getResourceAsStream("Annotated.class")) {
            byte[] file = in.readAllBytes();
            file[VERSION_OFFSET] = JAVA_1_4;
            Class<?> program = loader.defineClass(Isolated.class.getPackageName() + ".Annotated", file, 0, file.length);
            program.getMethod("main", String[].class).invoke(null, (Object) new String[0]);
        }
        return new WeakReference<>(loader);
    }
}
