package dev.cortado.agent.internal;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.ClassNode;

/** What the agent knows of the application's classes. It keeps none of them from being unloaded. */
final class LoadedClasses {
    /** An instrumented class as it was, and its instrumented methods by name and descriptor. */
    @SuppressWarnings("ArrayRecordComponent")
    record Original(byte[] file, Map<String, Candidate> candidates) {}

    /** A module belongs to one loader, and unlike a loader it cannot override {@code equals}. */
    private final Map<Module, Map<String, Original>> originals = new WeakHashMap<>();

    /** Of every class, since any may be called. Their files would take too much room. */
    private final Map<Module, Map<String, Long>> checksums = new WeakHashMap<>();

    private final Set<Class<?>> redefined = Collections.newSetFromMap(new WeakHashMap<>());

    synchronized void add(Module module, String internalName, Original original) {
        classesOf(module, originals).put(internalName, original);
    }

    synchronized @Nullable Original original(Class<?> type) {
        return originals.getOrDefault(type.getModule(), Map.of()).get(internalName(type));
    }

    synchronized void noteDefined(Module module, String internalName, byte[] file) {
        classesOf(module, checksums).put(internalName, checksum(file));
    }

    /** A class that the agent has not seen being defined, such as one of the JDK's, is taken on trust. */
    synchronized boolean wasDefinedFrom(Class<?> type, byte[] file) {
        Long defined = checksums.getOrDefault(type.getModule(), Map.of()).get(internalName(type));
        return defined == null || defined == checksum(file);
    }

    synchronized void noteRedefined(Class<?> type) {
        redefined.add(type);
    }

    /** Returns one of the classes whose code may no longer be what was loaded, if there is one. */
    synchronized @Nullable Class<?> firstRedefined(Set<Class<?>> types) {
        for (Class<?> type : redefined.isEmpty() ? Set.<Class<?>>of() : types) {
            if (redefined.contains(type)) {
                return type;
            }
        }
        return null;
    }

    /** Returns whether a use of the class would run any of the application's static initialisers, or wait for one. */
    boolean awaitsInitialiser(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        if (loader == null || loader == ClassLoader.getPlatformClassLoader()
                || loader == LoadedClasses.class.getClassLoader() || isInitialised(type)) {
            return false;
        }
        for (Class<?> parent : type.getInterfaces()) {
            if (awaitsInitialiser(parent)) {
                return true;
            }
        }
        return hasInitialiser(type) || (type.getSuperclass() != null && awaitsInitialiser(type.getSuperclass()));
    }

    /** The JDK has no public way to ask. {@link Startup} has exported this one to the agent. */
    static boolean isInitialised(Class<?> type) {
        try {
            Class<?> unsafe = Class.forName("jdk.internal.misc.Unsafe");
            Method isPending = unsafe.getMethod("shouldBeInitialized", Class.class);
            return !(boolean) isPending.invoke(unsafe.getMethod("getUnsafe").invoke(null), type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JVM does not tell whether a class is initialised", e);
        }
    }

    private boolean hasInitialiser(Class<?> type) {
        Original original = original(type);
        ClassNode members = new ClassNode();
        try (InputStream offered = type.getResourceAsStream("/" + internalName(type) + ".class")) {
            byte[] file = original != null ? original.file() : offered == null ? null : offered.readAllBytes();
            if (file == null || !wasDefinedFrom(type, file)) {
                return true;
            }
            new ClassReader(file).accept(members, ClassReader.SKIP_CODE);
        } catch (IOException | IllegalArgumentException unreadable) {
            return true;
        }
        return members.methods.stream().anyMatch(method -> method.name.equals("<clinit>"));
    }

    /** It runs while a class is being defined, which is no time to link a lambda. */
    private static <T> Map<String, T> classesOf(Module module, Map<Module, Map<String, T>> modules) {
        Map<String, T> known = modules.get(module);
        if (known == null) {
            known = new HashMap<>();
            modules.put(module, known);
        }
        return known;
    }

    private static String internalName(Class<?> type) {
        return type.getName().replace('.', '/');
    }

    private static long checksum(byte[] file) {
        CRC32 checksum = new CRC32();
        checksum.update(file);
        return checksum.getValue();
    }
}
