package dev.cortado.ops;

import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.ShortBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs a routine for the simulator.
 *
 * <p>A routine is a package-private method of a class whose name ends in {@code Routines}, with arguments that have
 * been checked. The JVM runs its body. The compiler turns a call of it into a library call of the same name, which the
 * simulator brings back here. It takes sizes and offsets, then factors, then arrays, and writes only the last.
 */
final class Routines {
    private static final Map<String, List<Method>> BY_NAME =
            Stream.of(BlasRoutines.class, FftRoutines.class, DnnRoutines.class, SparseRoutines.class)
                    .flatMap(owner -> Arrays.stream(owner.getDeclaredMethods()))
                    .collect(Collectors.groupingBy(Method::getName));

    private Routines() {}

    /** Called by the native library. {@code scalars} holds raw bits, and {@code arrays} the simulator's memory. */
    static void simulate(String name, boolean isDouble, long[] scalars, Object[] arrays)
            throws ReflectiveOperationException {
        Class<?> outputType = isDouble ? double[].class : float[].class;
        Method routine = BY_NAME.getOrDefault(name, List.of()).stream()
                .filter(method -> method.getParameterTypes()[method.getParameterCount() - 1] == outputType)
                .findFirst()
                .orElseThrow(() -> new NoSuchMethodException(name));
        List<Object> arguments = new ArrayList<>();
        for (Class<?> type : routine.getParameterTypes()) {
            int at = arguments.size();
            arguments.add(type.isArray() ? array(type, view(arrays[at - scalars.length])) : scalar(type, scalars[at]));
        }
        routine.invoke(null, arguments.toArray());
        Object output = arguments.get(arguments.size() - 1);
        ByteBuffer memory = view(arrays[arrays.length - 1]);
        if (isDouble) {
            memory.asDoubleBuffer().put((double[]) output);
        } else {
            memory.asFloatBuffer().put((float[]) output);
        }
    }

    private static ByteBuffer view(Object memory) {
        return ((ByteBuffer) memory).order(ByteOrder.nativeOrder());
    }

    private static Object scalar(Class<?> type, long bits) {
        return switch (type.getName()) {
            case "boolean" -> Boolean.valueOf(bits != 0);
            case "float" -> Float.valueOf(Float.intBitsToFloat((int) bits));
            case "double" -> Double.valueOf(Double.longBitsToDouble(bits));
            default -> Integer.valueOf((int) bits);
        };
    }

    private static Object array(Class<?> type, ByteBuffer memory) {
        int bytes = memory.remaining();
        return switch (type.getComponentType().getName()) {
            case "byte" -> ByteBuffer.allocate(bytes).put(memory).array();
            case "short" -> ShortBuffer.allocate(bytes / Short.BYTES).put(memory.asShortBuffer()).array();
            case "int" -> IntBuffer.allocate(bytes / Integer.BYTES).put(memory.asIntBuffer()).array();
            case "float" -> FloatBuffer.allocate(bytes / Float.BYTES).put(memory.asFloatBuffer()).array();
            default -> DoubleBuffer.allocate(bytes / Double.BYTES).put(memory.asDoubleBuffer()).array();
        };
    }
}
