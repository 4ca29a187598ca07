package dev.cortado.fuzzer;

import dev.cortado.GpuSupplier;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Loads programs from memory. Cortado reads a class file as a resource, which may differ from what the JVM runs. */
final class Classes extends ClassLoader {
    private final Map<String, byte[]> defined;
    private final Map<String, byte[]> served;

    /** Both maps go from a file name, such as {@code P7.class}, to its bytes. */
    Classes(Map<String, byte[]> defined, Map<String, byte[]> served) {
        super(Classes.class.getClassLoader());
        this.defined = defined;
        this.served = served;
    }

    Classes(Map<String, byte[]> files) {
        this(files, files);
    }

    /** The lambda of the program with that seed. */
    GpuSupplier<?> work(long seed, Arguments arguments) {
        return work(seed, arguments::get);
    }

    /** {@code arguments} gives the value for a parameter's name and type. */
    GpuSupplier<?> work(long seed, BiFunction<String, Class<?>, Object> arguments) {
        try {
            Method work = Stream.of(loadClass(Program.className(seed)).getMethods())
                    .filter(method -> method.getName().equals("work"))
                    .findFirst()
                    .orElseThrow();
            Object[] values = Stream.of(work.getParameters())
                    .map(parameter -> arguments.apply(parameter.getName(), parameter.getType()))
                    .toArray();
            return (GpuSupplier<?>) work.invoke(null, values);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot load program " + seed, e);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = defined.get(name + ".class");
        if (bytes == null) {
            throw new ClassNotFoundException(name);
        }
        return defineClass(name, bytes, 0, bytes.length);
    }

    @Override
    public InputStream getResourceAsStream(String name) {
        return served.containsKey(name) ? new ByteArrayInputStream(served.get(name)) : super.getResourceAsStream(name);
    }
}
