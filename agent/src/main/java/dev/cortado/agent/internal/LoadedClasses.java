package dev.cortado.agent.internal;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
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

    private final Set<Class<?>> redefined = Collections.newSetFromMap(new WeakHashMap<>());

    synchronized void add(Module module, String internalName, Original original) {
        Map<String, Original> known = originals.get(module);
        if (known == null) {
            known = new HashMap<>();
            originals.put(module, known);
        }
        known.put(internalName, original);
    }

    synchronized @Nullable Original original(Class<?> type) {
        return originals.getOrDefault(type.getModule(), Map.of()).get(type.getName().replace('.', '/'));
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
        try (InputStream file = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            ClassReader reader = original == null ? new ClassReader(file) : new ClassReader(original.file());
            reader.accept(members, ClassReader.SKIP_CODE);
        } catch (IOException | IllegalArgumentException unreadable) {
            return true;
        }
        return members.methods.stream().anyMatch(method -> method.name.equals("<clinit>"));
    }
}
