package dev.cortado.internal;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuException.Reason;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.jspecify.annotations.Nullable;

/** Makes {@link GpuException}s, whose constructor is not API. */
public final class Failures {
    /** Unlike reflection, a method handle leaves no frames on top of the stack trace. */
    private static final MethodHandle CONSTRUCTOR = findConstructor();

    private Failures() {}

    /** Returns a failure that belongs to no kernel and has no cause. */
    public static GpuException of(Kind kind, String message) {
        return of(kind, message, null, null, null);
    }

    /** Returns a failure with every detail given. */
    public static GpuException of(
            Kind kind, String message, @Nullable Reason reason, @Nullable String kernel, @Nullable Throwable cause) {
        try {
            return Origin.show((GpuException) CONSTRUCTOR.invokeExact(kind, message, reason, kernel, cause));
        } catch (Error e) {
            throw e;
        } catch (Throwable e) {
            throw new LinkageError("GpuException cannot be constructed", e);
        }
    }

    /** Returns {@code thrown} itself if it is a {@link GpuException}, and otherwise a failure caused by it. */
    public static GpuException from(Throwable thrown) {
        if (thrown instanceof GpuException failure) {
            return failure;
        }
        Kind kind = thrown instanceof OutOfMemoryError ? Kind.OUT_OF_MEMORY : Kind.INTERNAL;
        return of(kind, thrown.toString(), null, null, thrown);
    }

    /** As {@link #from}, for what the application's own code threw. */
    public static GpuException thrownBy(String what, Throwable thrown) {
        return thrown instanceof GpuException failure
                ? failure
                : of(Kind.KERNEL_THREW, what + " threw " + thrown, null, null, thrown);
    }

    /** Called by the native library, which throws the result. */
    static Throwable fromNative(String kindAndReason, String message) {
        String[] names = kindAndReason.split(" ", 2);
        Kind kind = Kind.valueOf(names[0]);
        Reason reason = names.length > 1 ? Reason.valueOf(names[1]) : null;
        boolean fromDriver = kind == Kind.DRIVER || kind == Kind.DEVICE_LOST;
        return of(kind, message, reason, null, fromDriver ? new IllegalStateException(message) : null);
    }

    private static MethodHandle findConstructor() {
        MethodType type = MethodType.methodType(
                void.class, Kind.class, String.class, Reason.class, String.class, Throwable.class);
        try {
            return MethodHandles.privateLookupIn(GpuException.class, MethodHandles.lookup())
                    .findConstructor(GpuException.class, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("GpuException has no constructor", e);
        }
    }
}
