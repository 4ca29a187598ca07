package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Numbers the classes of one compilation, and finds their class files. */
final class ClassTable {
    private final List<Class<?>> classes = new ArrayList<>();
    private final Map<Class<?>, Integer> numbers = new HashMap<>();
    private final Map<Class<?>, ClassFiles.Revision> revisions = new HashMap<>();

    ClassTable() {
        // The native compiler looks up the JDK's classes and Cortado's from class 0.
        numberOf(ClassTable.class);
    }

    int numberOf(Class<?> type) {
        Integer known = numbers.putIfAbsent(type, classes.size());
        if (known != null) {
            return known;
        }
        classes.add(type);
        return classes.size() - 1;
    }

    Class<?> get(int number) {
        return classes.get(number);
    }

    /** Returns every class seen so far, in the order of their numbers. */
    List<Class<?>> all() {
        return List.copyOf(classes);
    }

    /** Returns the class that an internal name means to the code of {@code from}. */
    static Class<?> find(Class<?> from, String internalName) {
        String name = internalName.replace('/', '.');
        try {
            return Class.forName(name, false, from.getClassLoader());
        } catch (ClassNotFoundException | LinkageError e) {
            throw unloadable(name, e);
        }
    }

    static LinkFailure unloadable(String name, Throwable cause) {
        return new LinkFailure(
                Reason.CLASS_UNAVAILABLE,
                "the class " + name + " cannot be loaded (" + cause + ")",
                "Check that the work runs on the JVM, with this class path.");
    }

    Wire.Writer describe(Class<?> type, Wire.Writer out) {
        out.text(type.getName().replace('.', '/'));
        Class<?> superclass = type.isInterface() ? Object.class : type.getSuperclass();
        list(superclass == null ? new Class<?>[0] : new Class<?>[] {superclass}, out);
        list(type.getInterfaces(), out);
        return out.flag(isPlatform(type)).flag(Lambdas.isLambda(type));
    }

    private void list(Class<?>[] types, Wire.Writer out) {
        out.number(types.length);
        for (Class<?> type : types) {
            out.number(numberOf(type));
        }
    }

    static boolean isPlatform(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null || loader == ClassLoader.getPlatformClassLoader();
    }

    byte[] file(Class<?> type) {
        return ClassFiles.isRevisable(type)
                ? revisions.computeIfAbsent(type, ClassFiles.Revision::new).file
                : ClassFiles.of(type);
    }

    /** Returns the version that was compiled of each class that may yet change. */
    ClassFiles.Revision[] revisions() {
        return revisions.values().toArray(new ClassFiles.Revision[0]);
    }
}
