package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import java.io.Serializable;
import java.lang.invoke.MethodType;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;

/** Finds the method behind a lambda object. */
public final class Lambdas {
    private static final String MARK = "$$Lambda";

    private Lambdas() {}

    /** A method, by the internal name of its class. */
    record Target(String owner, String name, String descriptor) {}

    /** Returns whether the JVM made this class for a lambda or a method reference. */
    public static boolean isLambda(Class<?> type) {
        return type.isHidden() && type.isSynthetic() && type.getName().contains(MARK);
    }

    /** Returns whether {@code lambda} is the class of a lambda or a method reference in the code of {@code type}. */
    static boolean isWrittenIn(Class<?> lambda, Class<?> type) {
        return lambda.getClassLoader() == type.getClassLoader() && lambda.getName().startsWith(type.getName() + MARK);
    }

    /** Returns the name of the class in which a lambda is written. */
    static String hostName(Class<?> lambda) {
        return lambda.getName().substring(0, lambda.getName().indexOf(MARK));
    }

    static int captureCount(Class<?> lambda) {
        int count = 0;
        for (Field field : lambda.getDeclaredFields()) {
            count += field.getName().startsWith("arg$") ? 1 : 0;
        }
        return count;
    }

    static Target target(Object lambda) {
        try {
            if (lambda instanceof Serializable && NativeAccess.writeReplace(lambda) instanceof SerializedLambda form) {
                return new Target(form.getImplClass(), form.getImplMethodName(), form.getImplMethodSignature());
            }
            return onlyCall(lambda.getClass());
        } catch (RuntimeException | LinkageError e) {
            // This rests on how this JVM builds lambdas, which no specification promises.
            throw unknown();
        }
    }

    /** Returns the type that a function's source gives its parameter, or {@code Object} if that is not known. */
    static Class<?> parameterType(Object function) {
        if (isLambda(function.getClass()) && NativeAccess.writeReplace(function) instanceof SerializedLambda form) {
            ClassLoader loader = function.getClass().getClassLoader();
            return MethodType.fromMethodDescriptorString(form.getInstantiatedMethodType(), loader).parameterType(0);
        }
        return Object.class;
    }

    /** A lambda's class calls its method, and otherwise only {@code Object}'s constructor and boxing conversions. */
    private static Target onlyCall(Class<?> lambda) {
        String[] names = new Wire.Reader(NativeAccess.methodReferences(lambda)).texts();
        List<Target> calls = new ArrayList<>();
        List<Target> conversions = new ArrayList<>();
        for (int at = 0; at < names.length; at += 3) {
            Target call = new Target(names[at], names[at + 1], names[at + 2]);
            boolean isOwnConstructor = call.name.equals("<init>")
                    && (call.owner.equals("java/lang/Object") || call.owner.contains(MARK));
            if (!isOwnConstructor) {
                (isConversion(call) ? conversions : calls).add(call);
            }
        }
        List<Target> candidates = calls.isEmpty() ? conversions : calls;
        if (candidates.size() != 1) {
            throw unknown();
        }
        return candidates.get(0);
    }

    private static boolean isConversion(Target call) {
        if (!call.owner.startsWith("java/lang/") || !(call.name.equals("valueOf") || call.name.endsWith("Value"))) {
            return false;
        }
        Class<?> owner = ClassTable.find(Object.class, call.owner);
        return owner == Number.class || (Primitive.of(owner) != null && !call.descriptor.startsWith("(L"));
    }

    private static LinkFailure unknown() {
        return new LinkFailure(
                Reason.CLASS_UNAVAILABLE,
                "the method behind this lambda cannot be found",
                "Write the lambda inside the submitted work, or make its interface extend Serializable.");
    }
}
