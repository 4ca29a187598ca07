package dev.cortado.internal.models;

import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** What a model can ask of the front end, which answers while it compiles. */
final class Translation {
    private Translation() {}

    /** Returns whether the call is within a loop or a grid, so that a single thread may have to run it. */
    static native boolean isInLoop();

    /** Returns whether the caller lets floating-point sums be regrouped. */
    static native boolean isRegrouping();

    /** Returns false under the agent, whose results must have the JVM's bits and which launches no grid. */
    static native boolean isSubmitted();

    /** Returns a number that was read from outside the work as a constant. Another value compiles the work again. */
    static native int constant(int number);

    static native boolean constant(boolean flag);

    static native boolean isConstant(long number);

    /** Runs an action if a condition holds. A loop is kept parallel where it can be by leaving it for the action. */
    static native void seldom(boolean condition, Runnable action);

    /** Returns whether an object exists outside the work. */
    static native boolean isInput(Object object);

    /** Returns a new object, made by the constructor that takes one {@code long}. */
    static native Object construct(Class<?> type, long argument);

    /** Returns whether an object has a method whose name and descriptor begin so. */
    static native boolean declares(Object object, String method);

    /** Returns whether the scope of a buffer or a segment stands for off-heap memory. Any other is null. */
    static native boolean isRegion(@Nullable Object scope);

    /** Returns the size of an array's elements, 1 for a region, and 0 for null. */
    static native int elementSize(@Nullable Object memory);

    /**
     * Returns a little-endian number in a region or an array, with its sign.
     *
     * @param address as {@code Unsafe} would take it
     * @param size a constant, up to 4
     * @param alignment a power of two, of which the address is known to be a multiple
     */
    static native int load(@Nullable Object memory, long address, int size, long alignment);

    static native long loadLong(@Nullable Object memory, long address, int size, long alignment);

    static native void store(@Nullable Object memory, long address, int size, long alignment, int value);

    static native void storeLong(@Nullable Object memory, long address, int size, long alignment, long value);

    /** Returns what a function gives, and undoes its changes to objects. Refuses one that writes to an array. */
    static native long rehearse(LongSupplier function);

    /** Returns whether {@link #rehearse} would accept a function, and does not run it. */
    static native boolean canRehearse(LongSupplier function);

    /** Returns whether a function may write to an older array or object, and does not run it. */
    static native boolean hasEffect(LongSupplier function);

    /** Returns an array with room for whatever is stored in it. Work that outruns the estimate is refused. */
    static native Object[] growingArray();

    /** Gives a list from outside the work such an array. */
    static native void makeGrowing(List<?> list);

    static native int length(String string);

    /** The index is within the string. */
    static native char charAt(String string, int index);

    static native boolean isLatin1(String string);

    /**
     * Starts an exception's stack trace at the line where a method of the JDK makes one of its class.
     *
     * @param owner the internal name of a class, or an object whose class has the method
     * @param method how the method's name and descriptor begin
     */
    static native RuntimeException thrownBy(Object owner, String method, RuntimeException exception);

    /** Refuses the work if it gets here. The message names the JDK's method, and ends with {@code when}. */
    static native Error unsupported(String when);
}
