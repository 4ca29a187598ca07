package dev.cortado.packaging;

import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Deploys {@link Application} in class loaders of its own, as a server does. Cortado is not on its class path. */
public final class Container {
    private static final String APPLICATION = Container.class.getPackageName() + ".Application";
    private static final URL OWN_CODE = Container.class.getProtectionDomain().getCodeSource().getLocation();

    private final URL cortado;

    private Container(URL cortado) {
        this.cortado = cortado;
    }

    /** Takes a scenario and Cortado's jar. */
    public static void main(String[] args) throws Exception {
        Container container = new Container(Path.of(args[1]).toUri().toURL());
        switch (args[0]) {
            case "together" -> container.together();
            case "redeployed" -> container.redeployed();
            case "shared" -> container.shared();
            default -> throw new IllegalArgumentException(args[0]);
        }
        System.out.println(args[0] + " worked");
    }

    /** A kernel that belongs to a loader which outlives every application. */
    public static void fill(int[] values, int count, int value) {
        for (int i = 0; i < count; i++) {
            values[i] = value;
        }
    }

    /** Two copies of Cortado run at once, and one goes on after the other has been collected. */
    private void together() throws Exception {
        AutoCloseable survivor = start(withOwnCortado());
        CompletableFuture<Void> meanwhile = CompletableFuture.runAsync((Runnable) survivor);
        WeakReference<ClassLoader> discarded = runAndDiscard(withOwnCortado());
        meanwhile.join();
        await("the loader is collected", () -> discarded.refersTo(null));
        ((Runnable) survivor).run();
        survivor.close();
    }

    /** Each copy of Cortado goes with its application, and leaves no thread behind. */
    private void redeployed() throws Exception {
        for (int round = 0; round < 2; round++) {
            WeakReference<ClassLoader> discarded = runAndDiscard(withOwnCortado());
            await("the loader is collected", () -> discarded.refersTo(null));
            await("its threads end", () -> !hasGpuThread());
        }
    }

    /** Cortado belongs to the server, and the application that happened to start its threads is discarded. */
    private void shared() throws Exception {
        try (URLClassLoader server = new URLClassLoader(new URL[] {cortado})) {
            AutoCloseable[] second = new AutoCloseable[1];
            WeakReference<ClassLoader> first = runAndDiscard(new Deployment(server, OWN_CODE), () -> {
                second[0] = start(new Deployment(server, OWN_CODE));
            });
            await("the loader is collected", () -> first.refersTo(null));
            ((Runnable) second[0]).run();
            second[0].close();
        }
    }

    private URLClassLoader withOwnCortado() {
        return new Deployment(Container.class.getClassLoader(), cortado, OWN_CODE);
    }

    private static AutoCloseable start(ClassLoader loader) {
        try {
            return (AutoCloseable) loader.loadClass(APPLICATION).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private static WeakReference<ClassLoader> runAndDiscard(URLClassLoader loader, Runnable... beforeClosing)
            throws Exception {
        Thread.currentThread().setContextClassLoader(loader);
        try (loader; AutoCloseable application = start(loader)) {
            ((Runnable) application).run();
            List.of(beforeClosing).forEach(Runnable::run);
        } finally {
            Thread.currentThread().setContextClassLoader(Container.class.getClassLoader());
        }
        return new WeakReference<>(loader);
    }

    private static boolean hasGpuThread() {
        return Thread.getAllStackTraces().keySet().stream().anyMatch(thread -> thread.getName().startsWith("gpu-"))
                || Stream.of(new File("/proc/self/task").listFiles()).anyMatch(Container::isOfTheNativeLibrary);
    }

    private static boolean isOfTheNativeLibrary(File thread) {
        try {
            return Files.readString(thread.toPath().resolve("comm")).strip().matches("gpu-(copy-.*|simulator)");
        } catch (IOException endedMeanwhile) {
            return false;
        }
    }

    private static void await(String what, BooleanSupplier condition) throws InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > TimeUnit.MINUTES.toNanos(1)) {
                throw new AssertionError("gave up waiting until " + what + ": " + Thread.getAllStackTraces().keySet());
            }
            System.gc();
            Thread.sleep(200);
        }
    }

    /** Defines the application itself, though its parent could. */
    private static final class Deployment extends URLClassLoader {
        Deployment(ClassLoader parent, URL... jars) {
            super(jars, parent);
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.equals(APPLICATION)) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }
}
