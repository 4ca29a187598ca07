package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One submission's program and argument values, read at submit. Each factory compiles only the first time that its call
 * site is given objects of these classes in this mode, and throws a {@link Refusal} if the work cannot run on the
 * device. A stage or a replay has the mode of the call that it follows.
 */
public final class Call {
    private final Program program;
    private final @Nullable Input[] inputs;

    /** What each input held. */
    private final @Nullable Object[] values;

    private final long[] scalars;
    private final int @Nullable [] scalarSources;
    private final @Nullable Object[] arrays;
    private final boolean compiledNow;

    /** Null if nothing at all is kept. */
    private final @Nullable MirrorUse kept;
    private final int version;

    Call(Program program, @Nullable Input[] inputs, @Nullable Object[] values, Arguments arguments,
            boolean compiledNow) {
        this.program = program;
        this.inputs = inputs;
        this.values = values;
        this.compiledNow = compiledNow;
        scalars = arguments.scalars();
        scalarSources = arguments.scalarSources();
        arrays = arguments.arrays();
        version = Mirrors.version();
        kept = Mirrors.isEmpty() && !hasKeptColumn() ? null : new MirrorUse();
        if (kept == null) {
            SharedRows.refuseIfWritten(program, arrays);
            return;
        }
        @Nullable Object[] given = arrays.clone();
        kept.bindArrays(program, arrays);
        // Kept rows are known to be distinct, and their number is no cost of a submission.
        if (SharedRows.hasRows(arrays) || kept.usesRanges()) {
            SharedRows.refuseIfWritten(program, given);
        }
        kept.bindPlaces(this);
    }

    /** The same arrays as in an earlier call, with other scalars. */
    Call(Call earlier, @Nullable Object[] values, long[] scalars) {
        this.values = values;
        this.scalars = scalars;
        program = earlier.program;
        inputs = earlier.inputs;
        scalarSources = null;
        arrays = earlier.arrays.clone();
        compiledNow = false;
        kept = earlier.kept;
        version = earlier.version;
    }

    /** Its residency may have closed since the inputs were read. */
    private boolean hasKeptColumn() {
        for (Object array : arrays) {
            if (array instanceof Mirror.Part) {
                return true;
            }
        }
        return false;
    }

    /** Returns the call of a {@code GpuSupplier} or a {@code GpuRunnable}. */
    public static Call of(Object lambda, MathMode math) {
        return siteOf(lambda).call(new Roots(lambda), math);
    }

    private static CallSite siteOf(Object lambda) {
        return lambda instanceof GridWork work
                ? CallSites.GRIDS.get(work.body().getClass())
                : CallSites.WORK.get(lambda.getClass());
    }

    /** Returns the call of a static method. Arguments that do not fit it are a {@code REJECTED} failure. */
    public static Call of(Method staticMethod, @Nullable Object[] args, MathMode math) {
        Roots roots = new Roots(MethodArguments.convert(staticMethod, args));
        return CallSites.of(staticMethod).call(roots, math);
    }

    /** Returns the call of a {@code GpuFunction} on a value in hand, which may be a {@link Resident}. */
    public static Call of(Object function, @Nullable Object argument, MathMode math) {
        return CallSites.FUNCTIONS.get(function.getClass()).call(new Roots(function, argument), math);
    }

    /** Returns the call of a {@code GpuFunction} on the result of {@code previous}, before that result exists. */
    public static Call then(ResultBuilder previous, Object function) {
        return of(function, Pending.of(previous.program().result(), previous), previous.program().math());
    }

    /**
     * Returns a call of a {@code GpuFunction} on a placeholder, which uses the arrays that a real call would. Returns
     * null if the parameter is an object, whose class and fields decide that.
     */
    public static @Nullable Call onPlaceholder(Object function) {
        Class<?> type = Lambdas.parameterType(function);
        Primitive scalar = Primitive.of(type);
        Primitive element = Primitive.within(type);
        if (element != null) {
            int[] lengths = new int[Primitive.rank(type)];
            Arrays.fill(lengths, 1);
            return of(function, Array.newInstance(element.type, lengths), MathMode.EXACT);
        }
        if (scalar == null && type != Void.class) {
            return null;
        }
        return of(function, scalar == null ? null : scalar.boxed(0), MathMode.EXACT);
    }

    /** Returns whether the call depends on the elements of an array of arrays or of objects. */
    public boolean readsElements() {
        for (Input input : inputs) {
            if (input != null && (input.source() instanceof InputSource.Element || input.isFromTable())) {
                return true;
            }
        }
        return SharedRows.hasRows(arrays);
    }

    /** Returns the fields and arrays of objects that this call has read. */
    public List<Place> readPlaces() {
        return Place.all(IntStream.range(0, inputs.length), inputs, values);
    }

    /** Returns those that it may write. */
    public List<Place> writtenPlaces() {
        return Place.all(program.writtenInputs().stream().mapToInt(at -> at), inputs, values);
    }

    /** Returns a call of the same lambda with the fields that this one read, and those elements as they are now. */
    public Call again(Object lambda) {
        return siteOf(lambda).call(new Roots(lambda).withFieldsOf(inputs, values), program.math());
    }

    /** Returns how it uses kept data, or null if there is none. */
    public @Nullable MirrorUse kept() {
        return kept;
    }

    /** Returns what {@link Mirrors#version} was when its arguments were found. */
    public int version() {
        return version;
    }

    /** Returns whether it writes to a field or an array of objects on the heap. A kept column stays on the device. */
    public boolean writesObjects() {
        return program.writesObjects()
                && !program.writtenInputs().stream().allMatch(at -> values[at] instanceof Column it && it.isKept());
    }

    /** Returns whether the result may hold an argument that is the application's own array, and perhaps a kept one. */
    public boolean mayReturnHeapArray(boolean onlyKept) {
        for (int at = 0; at < arrays.length; at++) {
            Object array = program.mayReturn(at) ? arrays[at] : null;
            boolean isOnHeap = array != null && !(array instanceof Resident || array instanceof ResultArray);
            if (array instanceof Mirror.Part || (isOnHeap && !onlyKept)) {
                return true;
            }
        }
        return false;
    }

    /** Returns the compiled code. */
    public Program program() {
        return program;
    }

    /** Returns what the JVM would have thrown for a fault with these details, or the {@link Refusal} that it is. */
    public Throwable exception(int site, int... details) {
        return program.exception(site, details, values);
    }

    /** Throws a {@link Refusal} if unsupported code could stop the work with an array on the device half written. */
    public void refuseIfItMayStopHalfway() {
        for (int at = 0; program.hasCuts() && at < arrays.length; at++) {
            if (program.mayWrite(at) && (arrays[at] instanceof Resident || arrays[at] instanceof ResultArray)) {
                program.refuseUnsupportedPath();
            }
        }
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

    /** Returns whether an argument is an array of arrays, or a row of one. */
    public boolean takesRows() {
        Set<Input.Kind> kinds = EnumSet.of(Input.Kind.RECTANGULAR, Input.Kind.PART, Input.Kind.RAGGED);
        return Arrays.stream(inputs).anyMatch(input -> input != null && kinds.contains(input.kind()));
    }

    /** Returns whether the result may hold an array or an object of the stage before's. */
    public boolean mayReturnEarlierResult() {
        for (int at = 0; at < arrays.length; at++) {
            if (arrays[at] instanceof ResultArray && program.mayReturn(at)) {
                return true;
            }
        }
        return Arrays.stream(passed()).anyMatch(Pending.class::isInstance);
    }

    @Nullable Object[] values() {
        return values;
    }

    /** Returns the inputs that are part of the result. Keeping the others would keep every earlier stage alive. */
    @Nullable Object[] passed() {
        return program.passedOf(values);
    }
}
