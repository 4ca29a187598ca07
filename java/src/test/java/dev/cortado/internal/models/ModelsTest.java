package dev.cortado.internal.models;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.awt.image.BufferedImage;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A model with a slip in its name or its types would silently stand for nothing. */
class ModelsTest {
    private static final List<String> PACKAGES = List.of("java.lang", "java.util", "java.util.stream", "java.nio",
            "java.util.concurrent.atomic", "java.util.random", "java.awt.image", "jdk.internal.misc",
            "jdk.internal.util", "jdk.internal.util.random", "java.util.zip",
            "java.util.concurrent");

    /** Their classes or methods differ from one JDK to the next. The tests of buffers and segments reach them. */
    private static final List<Class<?>> OF_SOME_JDKS = List.of(AbstractMemorySegmentImplModel.class,
            BufferModel.class, ByteBufferHandleModel.class, MemorySessionImplModel.class,
            SegmentBulkOperationsModel.class);

    @Test
    void everyMethodOfAModelStandsForOneOfTheJdks() {
        List<Method> unmatched = new ArrayList<>();
        for (Class<?> model : Models.all()) {
            if (OF_SOME_JDKS.contains(model)) {
                continue;
            }
            Class<?> modelled = modelled(model);
            Stream.of(model.getDeclaredMethods())
                    .filter(method -> Modifier.isPublic(method.getModifiers()))
                    .filter(method -> members(modelled).noneMatch(it -> standsFor(method, it)))
                    .forEach(unmatched::add);
        }
        assertEquals(List.of(), unmatched);
    }

    private static Class<?> modelled(Class<?> model) {
        String name = model.getSimpleName().replaceFirst("Model$", "");
        List<Class<?>> found = new ArrayList<>();
        for (Module module : List.of(Object.class.getModule(), BufferedImage.class.getModule())) {
            PACKAGES.forEach(it -> found.add(Class.forName(module, it + "." + name)));
        }
        found.removeIf(Objects::isNull);
        assertEquals(1, found.size(), name);
        return found.get(0);
    }

    private static Stream<Executable> members(Class<?> type) {
        return Stream.concat(Stream.of(type.getDeclaredMethods()), Stream.of(type.getDeclaredConstructors()));
    }

    private static boolean standsFor(Method model, Executable own) {
        List<Class<?>> wanted = new ArrayList<>(List.of(own.getParameterTypes()));
        if (!Modifier.isStatic(own.getModifiers())) {
            wanted.add(0, own.getDeclaringClass());
        }
        wanted.replaceAll(type -> type.getName().startsWith("jdk.internal.") ? Object.class : type);
        return model.getName().equals(own instanceof Method ? own.getName() : "init")
                && model.getReturnType() == (own instanceof Method method ? method.getReturnType() : void.class)
                && wanted.equals(List.of(model.getParameterTypes()));
    }
}
