package dev.cortado.internal.compile;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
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

        private static MethodHandle find(String name) {
            try {
                MethodHandle method = MethodHandles.publicLookup().unreflect(requireNonNull(TYPE).getMethod(name));
                return method.asType(MethodType.genericMethodType(1));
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
