package dev.cortado.internal.compile;

import java.lang.reflect.Method;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * One submission's program and argument values, read at submit. Each factory compiles only the first time that its call
 * site is given objects of these classes, and throws a {@link Refusal} if the work cannot run on the device.
 */
public final class Call {
    private final Program program;
    private final @Nullable Object[] passed;
    private final long[] scalars;
    private final int @Nullable [] scalarSources;
    private final @Nullable Object[] arrays;
    private final boolean compiledNow;

    Call(Program program, @Nullable Object[] inputs, Arguments arguments, boolean compiledNow) {
        this.program = program;
        passed = program.passedOf(inputs);
        this.compiledNow = compiledNow;
        scalars = arguments.scalars();
        scalarSources = arguments.scalarSources();
        arrays = arguments.arrays();
        if (arguments.hasRows()) {
            SharedRows.refuseIfWritten(program, arrays);
        }
    }

    /** Returns the call of a {@code GpuSupplier} or a {@code GpuRunnable}. */
    public static Call of(Object lambda) {
        CallSite site = lambda instanceof GridWork work
                ? CallSites.GRIDS.get(work.body().getClass())
                : CallSites.WORK.get(lambda.getClass());
        return site.call(new Object[] {lambda});
    }

    /** Returns the call of a static method. Arguments that do not fit it are a {@code REJECTED} failure. */
    public static Call of(Method staticMethod, @Nullable Object[] args) {
        @Nullable Object[] roots = MethodArguments.convert(staticMethod, args);
        return CallSites.of(staticMethod).call(roots);
    }

    /** Returns the call of a {@code GpuFunction} on a value in hand, which may be a {@link Resident}. */
    public static Call of(Object function, @Nullable Object argument) {
        return CallSites.FUNCTIONS.get(function.getClass()).call(new @Nullable Object[] {function, argument});
    }

    /** Returns the call of a {@code GpuFunction} on the result of {@code previous}, before that result exists. */
    public static Call then(Call previous, Object function) {
        return of(function, Pending.of(previous.program.result(), previous));
    }

    /** Returns the compiled code. */
    public Program program() {
        return program;
    }

    /** Returns whether making this call ran the compiler. */
    public boolean compiledNow() {
        return compiledNow;
    }

    /** Returns the bits of each scalar parameter. The array is not a copy, nor are the next two. */
    public long[] scalars() {
        return scalars;
    }

    /** Returns null, or for each scalar either -1 or the index of the previous stage's result to copy into it. */
    public int @Nullable [] scalarSources() {
        return scalarSources;
    }

    /**
     * Returns for each array parameter null, a primitive array, a {@link Resident}, a {@link ResultArray} or a {@link
     * PackedArray}.
     */
    public @Nullable Object[] arrays() {
        return arrays;
    }

    /**
     * Returns the argument for a {@link ResultArray} that has turned out to be the source of a {@link PackedArray}.
     *
     * @throws Refusal if the work may write to a row that is in two places
     */
    public PackedArray repack(int arrayParameter, Object[] source) {
        Rows rows = new Rows(source, Primitive.rank(source.getClass()));
        @Nullable Object[] resolved = arrays.clone();
        resolved[arrayParameter] = rows;
        SharedRows.refuseIfWritten(program, resolved);
        return rows;
    }

    /** Returns whether the result is exactly one primitive array, which is then result array 0. */
    public boolean returnsArray() {
        return program.result() instanceof Shape.Whole;
    }

    /** Returns the type of the result, where {@link #returnsArray()} holds. */
    public Class<?> resultArrayType() {
        return program.result().type();
    }

    /**
     * Builds the Java result.
     *
     * @param resultArray gives a returned array by its index: null for null, and the source of a {@link PackedArray}
     */
    public @Nullable Object result(long[] scalars, IntFunction<@Nullable Object> resultArray) {
        return program.result().build(new ResultBuilder(this, scalars, resultArray));
    }

    @Nullable Object passed(int index) {
        return passed[index];
    }
}
