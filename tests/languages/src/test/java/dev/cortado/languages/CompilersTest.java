package dev.cortado.languages;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.DynamicContainer.dynamicContainer;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.TestFactory;

/**
 * Runs the kernels of src/kernels as each compiler built them. A case is a public static method from an int array and a
 * float array to the work; one whose name ends in {@code Faults} indexes out of bounds.
 */
class CompilersTest extends DeviceTest {
    @TestFactory
    Stream<DynamicNode> everyJavacTarget() {
        return IntStream.of(8, 11, 17, 21, 25).boxed().flatMap(release -> javaCases("java" + release, release));
    }

    @TestFactory
    Stream<DynamicNode> withoutDebugInformation() {
        return javaCases("java17-no-debug", 17);
    }

    @TestFactory
    Stream<DynamicNode> instrumentedByJacocoAheadOfTime() {
        return Stream.concat(javaCases("java8-jacoco", 8), javaCases("java17-jacoco", 17));
    }

    @TestFactory
    DynamicNode kotlin() {
        return cases("kotlin", "KotlinKernels");
    }

    @TestFactory
    DynamicNode scala() {
        return cases("scala", "ScalaKernels");
    }

    private Stream<DynamicNode> javaCases(String variant, int release) {
        if (release > Runtime.version().feature()) {
            return Stream.of(dynamicTest(variant, () -> abort("needs JDK " + release)));
        }
        return IntStream.of(8, 17, 21, 25)
                .filter(source -> source <= release)
                .mapToObj(source -> cases(variant, "Java" + source + "Kernels"));
    }

    private DynamicNode cases(String variant, String className) {
        List<Method> methods;
        try {
            methods = Arrays.stream(new VariantLoader(variant).loadClass(className).getMethods())
                    .filter(method -> method.getReturnType() == GpuSupplier.class)
                    .sorted(Comparator.comparing(Method::getName))
                    .toList();
        } catch (ClassNotFoundException e) {
            throw new AssertionError("the build did not compile " + variant, e);
        }
        assertFalse(methods.isEmpty(), className);
        return dynamicContainer(className, methods.stream()
                .map(method -> dynamicTest(variant + " " + method.getName(), () -> check(method))));
    }

    private void check(Method method) throws ReflectiveOperationException {
        GpuSupplier<?> work = (GpuSupplier<?>) method.invoke(null, in.ints(N), in.floats(N));
        if (method.getName().endsWith("Faults")) {
            sameFault(ArrayIndexOutOfBoundsException.class, work);
        } else {
            same(work);
        }
    }
}
