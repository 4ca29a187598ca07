package dev.cortado.bench.nests;

import dev.cortado.GpuArray;
import dev.cortado.GpuRunnable;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.StringWriter;
import java.lang.reflect.Method;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;
import org.jspecify.annotations.Nullable;

/** The classes of nests, compiled in memory by one run of javac. */
public final class NestClasses extends ClassLoader {
    private final Map<String, byte[]> files = new HashMap<>();

    public NestClasses(List<Nest> nests) {
        super(NestClasses.class.getClassLoader());
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        StringWriter diagnostics = new StringWriter();
        JavaFileManager manager = writingToMemory(javac.getStandardFileManager(null, null, null));
        List<String> options = List.of("-g", "-proc:none", "-classpath", library());
        List<JavaFileObject> sources = nests.stream().map(NestClasses::source).toList();
        if (!javac.getTask(diagnostics, manager, null, options, null, sources).call()) {
            throw new IllegalStateException("javac rejected a nest:\n" + diagnostics);
        }
    }

    /** The nest's lambda over those arrays. */
    GpuRunnable work(Nest nest, List<GpuArray<?>> arrays) {
        try {
            Method work = Stream.of(loadClass(Source.className(nest)).getMethods())
                    .filter(method -> method.getName().equals("work"))
                    .findFirst()
                    .orElseThrow();
            return (GpuRunnable) work.invoke(null, Stream.concat(arrays.stream(), nest.extents().stream()).toArray());
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot load nest " + nest.number(), e);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = files.get(name + ".class");
        if (bytes == null) {
            throw new ClassNotFoundException(name);
        }
        return defineClass(name, bytes, 0, bytes.length);
    }

    /** Cortado reads a class file as a resource. */
    @Override
    public @Nullable InputStream getResourceAsStream(String name) {
        byte[] bytes = files.get(name);
        return bytes == null ? super.getResourceAsStream(name) : new ByteArrayInputStream(bytes);
    }

    private static String library() {
        try {
            return Path.of(GpuRunnable.class.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    private static JavaFileObject source(Nest nest) {
        URI uri = URI.create("memory:/" + Source.className(nest) + ".java");
        return new SimpleJavaFileObject(uri, JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreEncodingErrors) {
                return Source.of(nest);
            }
        };
    }

    private JavaFileManager writingToMemory(JavaFileManager standard) {
        return new ForwardingJavaFileManager<>(standard) {
            @Override
            public JavaFileObject getJavaFileForOutput(
                    Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
                return output(name + kind.extension);
            }
        };
    }

    private JavaFileObject output(String name) {
        return new SimpleJavaFileObject(URI.create("memory:/" + name), JavaFileObject.Kind.CLASS) {
            @Override
            public OutputStream openOutputStream() {
                return new ByteArrayOutputStream() {
                    @Override
                    public void close() {
                        files.put(name, toByteArray());
                    }
                };
            }
        };
    }
}
