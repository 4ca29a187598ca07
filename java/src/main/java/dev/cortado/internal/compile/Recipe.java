package dev.cortado.internal.compile;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Computes what the device has left to the JVM: the message of an exception, or the exception itself. A recipe is a
 * text with terms in it, which {@code recipes.rs} and {@code deferred.rs} write.
 */
final class Recipe {
    private static final char OPEN = '\ufdd0';
    private static final char NEXT = '\ufdd1';
    private static final char CLOSE = '\ufdd2';

    private final IntFunction<Class<?>> classes;
    private final @Nullable Object[] inputs;

    Recipe(IntFunction<Class<?>> classes, @Nullable Object[] inputs) {
        this.classes = classes;
        this.inputs = inputs;
    }

    /** Returns an exception, or else its message. */
    @Nullable Object follow(String recipe) throws ReflectiveOperationException {
        boolean isTerm = recipe.startsWith(OPEN + "thrown" + NEXT) || recipe.startsWith(OPEN + "message" + NEXT);
        return isTerm ? value(recipe) : text(recipe);
    }

    private String text(String source) throws ReflectiveOperationException {
        StringBuilder text = new StringBuilder();
        for (int at = 0; at < source.length(); ) {
            int end = skip(source, at);
            text.append(source.charAt(at) == OPEN ? value(source.substring(at, end)) : source.substring(at, end));
            at = end;
        }
        return text.toString();
    }

    /** Returns where the character or the term at a position ends. */
    private static int skip(String source, int start) {
        int at = start;
        int depth = 0;
        do {
            char next = source.charAt(at++);
            depth += next == OPEN ? 1 : next == CLOSE ? -1 : 0;
        } while (depth > 0);
        return at;
    }

    private static List<String> split(String term) {
        List<String> fields = new ArrayList<>();
        int start = 1;
        for (int at = start; at < term.length(); at = skip(term, at)) {
            if (term.charAt(at) == NEXT || term.charAt(at) == CLOSE) {
                fields.add(term.substring(start, at));
                start = at + 1;
            }
        }
        return fields;
    }

    private @Nullable Object value(String term) throws ReflectiveOperationException {
        List<String> fields = split(term);
        String name = fields.remove(0);
        String first = fields.isEmpty() ? "" : fields.get(0);
        return switch (name) {
            case "null" -> null;
            case "text" -> text(first);
            case "char" -> (char) Integer.parseInt(first);
            case "number" -> number(fields);
            case "class" -> type(first);
            case "enum" -> constant(type(first), Integer.parseInt(fields.get(1)));
            case "input" -> inputs[Integer.parseInt(first)];
            case "choice" -> value(fields.get(1 + Integer.parseInt(first)));
            case "array" -> array(type(first).getComponentType(), fields.subList(1, fields.size()));
            case "object" -> object(fields);
            case "printed" -> String.valueOf(value(first));
            case "empty" -> primitive(text(first)).newArray(0);
            case "plain" -> NativeAccess.newThrowable(type(first), (String) value(fields.get(1)));
            case "trace" -> withTrace(fields);
            case "thrown", "message" -> value(first);
            case "new", "static", "virtual" -> call(name, fields);
            default -> throw new IllegalStateException("the compiler's Java and native halves do not match");
        };
    }

    private Class<?> type(String number) {
        return classes.apply(Integer.parseInt(number));
    }

    private static Object constant(Class<?> type, int ordinal) {
        return (type.isEnum() ? type : type.getSuperclass()).getEnumConstants()[ordinal];
    }

    /** The fields are its type, the type from which it was widened, and the low and high words of that. */
    private static Object number(List<String> fields) {
        long bits = Integer.toUnsignedLong(Integer.parseInt(fields.get(2))) | Long.parseLong(fields.get(3)) << 32;
        Object recorded = primitive(fields.get(1)).boxed(bits);
        Object box = primitive(fields.get(0)).newArray(1);
        Array.set(box, 0, recorded);
        return Array.get(box, 0);
    }

    private static Primitive primitive(String descriptor) {
        return Primitive.ofArray(ClassTable.find(Object.class, "[" + descriptor));
    }

    private @Nullable Object[] array(Class<?> component, List<String> terms) throws ReflectiveOperationException {
        @Nullable Object[] values = (Object[]) Array.newInstance(component, terms.size());
        for (int at = 0; at < values.length; at++) {
            values[at] = value(terms.get(at));
        }
        return values;
    }

    private Object object(List<String> fields) throws ReflectiveOperationException {
        Object object = NativeAccess.allocate(type(fields.get(0)), 1)[0];
        for (int at = 1; at < fields.size(); at += 3) {
            new FieldAccess(type(fields.get(at)), text(fields.get(at + 1))).set(object, value(fields.get(at + 2)));
        }
        return object;
    }

    private Throwable withTrace(List<String> fields) throws ReflectiveOperationException {
        Throwable thrown = (Throwable) requireNonNull(value(fields.get(0)));
        List<StackTraceElement> frames = new ArrayList<>();
        for (int at = 1; at < fields.size(); at += 4) {
            int line = Integer.parseInt(fields.get(at + 3));
            frames.add(Faults.frame(text(fields.get(at)), text(fields.get(at + 1)), text(fields.get(at + 2)), line));
        }
        // An exception may have been written to have no trace.
        if (thrown.getStackTrace().length > 0) {
            thrown.setStackTrace(frames.toArray(new StackTraceElement[0]));
        }
        return thrown;
    }

    /** The fields are the method's class, name and descriptor, and then any receiver and the arguments. */
    private @Nullable Object call(String kind, List<String> fields) throws ReflectiveOperationException {
        Class<?> owner = type(fields.get(0));
        MethodType signature = MethodType.fromMethodDescriptorString(text(fields.get(2)), owner.getClassLoader());
        boolean isVirtual = kind.equals("virtual");
        Object receiver = isVirtual ? requireNonNull(value(fields.get(3))) : null;
        @Nullable Object[] arguments = array(Object.class, fields.subList(isVirtual ? 4 : 3, fields.size()));
        if (kind.equals("new")) {
            Constructor<?> constructor = owner.getDeclaredConstructor(signature.parameterArray());
            constructor.trySetAccessible();
            return constructor.newInstance(arguments);
        }
        Method method = method(owner, text(fields.get(1)), signature.parameterArray());
        method.trySetAccessible();
        return method.invoke(receiver, arguments);
    }

    private static Method method(Class<?> owner, String name, Class<?>[] parameters) throws NoSuchMethodException {
        for (Class<?> type = owner; type != null; type = type.getSuperclass()) {
            try {
                return type.getDeclaredMethod(name, parameters);
            } catch (NoSuchMethodException e) {
                // It is inherited.
            }
        }
        return owner.getMethod(name, parameters);
    }
}
