package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

/** Finds call sites. Each is stored with its class, and goes when the class is unloaded. */
final class CallSites {
    /** Of suppliers and runnables. */
    static final ClassValue<CallSite> WORK = new ClassValue<>() {
        @Override
        protected CallSite computeValue(Class<?> type) {
            if (!Supplier.class.isAssignableFrom(type)) {
                return new CallSite(Runnable.class, "run", MethodType.methodType(void.class), false);
            }
            if (Runnable.class.isAssignableFrom(type)) {
                String message = type.getName() + " is both a Supplier and a Runnable."
                        + " Submit a lambda that calls the method you mean.";
                throw new Refusal(Reason.TYPE_MISMATCH, type.getSimpleName() + ".get", message);
            }
            return new CallSite(Supplier.class, "get", MethodType.genericMethodType(0), false);
        }
    };

    /** By the class of the grid's body. */
    static final ClassValue<CallSite> GRIDS = new ClassValue<>() {
        @Override
        protected CallSite computeValue(Class<?> type) {
            return new CallSite(Runnable.class, "run", MethodType.methodType(void.class), false);
        }
    };

    /**
     * A stage may be compiled on another thread, once its argument is ready. That thread must not wait for the class in
     * which the stage is written, whose initialiser may be what is waiting for the stage.
     */
    static final ClassValue<CallSite> FUNCTIONS = new ClassValue<>() {
        @Override
        protected CallSite computeValue(Class<?> type) {
            return new CallSite(Function.class, "apply", MethodType.genericMethodType(1), false, null,
                    used -> Lambdas.isWrittenIn(type, used));
        }
    };

    private static final ClassValue<Map<Method, CallSite>> METHODS = new ClassValue<>() {
        @Override
        protected Map<Method, CallSite> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    private CallSites() {}

    static CallSite of(Method staticMethod) {
        Class<?> owner = staticMethod.getDeclaringClass();
        return METHODS.get(outlivesUs(owner) ? CallSites.class : owner).computeIfAbsent(staticMethod, method -> {
            MethodType type = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
            return new CallSite(method.getDeclaringClass(), method.getName(), type, true);
        });
    }

    /** A call site that was stored with a class of a parent loader would keep this loader alive. */
    private static boolean outlivesUs(Class<?> type) {
        for (ClassLoader loader = CallSites.class.getClassLoader(); loader != null; loader = loader.getParent()) {
            if (loader.getParent() == type.getClassLoader()) {
                return true;
            }
        }
        return false;
    }
}
