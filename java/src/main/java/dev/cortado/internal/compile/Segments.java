package dev.cortado.internal.compile;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** Calls the methods of {@code MemorySegment}, which a jar that also serves Java 17 cannot name. */
final class Segments {
    private static final @Nullable Class<?> TYPE = findType();

    private Segments() {}

    /** Initialised only once there is a segment. */
    private static final class Methods {
        static final MethodHandle ADDRESS = find("address");
        static final MethodHandle BYTE_SIZE = find("byteSize");
        static final MethodHandle IS_NATIVE = find("isNative");
        static final MethodHandle IS_READ_ONLY = find("isReadOnly");
        static final MethodHandle SCOPE = find("scope");
        static final MethodHandle IS_ACCESSIBLE_BY = find(requireNonNull(TYPE), "isAccessibleBy", Thread.class);
        static final MethodHandle IS_ALIVE = find(methodOf(requireNonNull(TYPE), "scope").getReturnType(), "isAlive");

        private static MethodHandle find(String name) {
            return find(requireNonNull(TYPE), name);
        }

        private static MethodHandle find(Class<?> owner, String name, Class<?>... parameters) {
            try {
                MethodHandle method = MethodHandles.publicLookup().unreflect(methodOf(owner, name, parameters));
                return method.asType(MethodType.genericMethodType(1 + parameters.length));
            } catch (IllegalAccessException e) {
                throw new LinkageError("MemorySegment's method " + name + " is not public", e);
            }
        }

        private static Method methodOf(Class<?> owner, String name, Class<?>... parameters) {
            try {
                return owner.getMethod(name, parameters);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("MemorySegment has no method " + name, e);
            }
        }
    }

    static boolean isSegment(Object object) {
        return TYPE != null && TYPE.isInstance(object);
    }

    static long address(Object segment) {
        return (Long) call(Methods.ADDRESS, segment);
    }

    static long byteSize(Object segment) {
        return (Long) call(Methods.BYTE_SIZE, segment);
    }

    static boolean isNative(Object segment) {
        return (Boolean) call(Methods.IS_NATIVE, segment);
    }

    static boolean isReadOnly(Object segment) {
        return (Boolean) call(Methods.IS_READ_ONLY, segment);
    }

    static Object scope(Object segment) {
        return call(Methods.SCOPE, segment);
    }

    /** Returns whether its arena is open, and not confined to another thread. */
    static boolean isUsable(Object segment) {
        try {
            Object isAccessible = Methods.IS_ACCESSIBLE_BY.invokeExact(segment, (Object) Thread.currentThread());
            return (Boolean) isAccessible && (Boolean) call(Methods.IS_ALIVE, scope(segment));
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new LinkageError("a getter of MemorySegment failed", e);
        }
    }

    private static Object call(MethodHandle getter, Object segment) {
        try {
            return (Object) getter.invokeExact(segment);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new LinkageError("a getter of MemorySegment failed", e);
        }
    }

    /** Before Java 21 the class had other methods. */
    private static @Nullable Class<?> findType() {
        try {
            return Runtime.version().feature() < 21 ? null : Class.forName("java.lang.foreign.MemorySegment");
        } catch (ClassNotFoundException e) {
            return null;
        }
    }
}
