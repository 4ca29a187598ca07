package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import dev.cortado.internal.Log;
import java.lang.System.Logger.Level;
import java.lang.ref.Reference;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A compiled plan. Its handle is valid for as long as this object is reachable. */
public final class Program {
    private static final @Nullable Object[] NOTHING = {};

    private final String kernelName;
    private final String report;
    private final MathMode math;

    /** Shared by all the programs of a call site. */
    private final AtomicBoolean isKnownToBeSlow;

    /** The file and line at which the work begins. */
    private final String position;

    private final boolean[] mayRead;
    private final boolean[] mayWrite;
    private final boolean[] mayReturn;
    private final BitSet lateScalars;
    private final boolean mayRefuse;
    private final boolean hasCuts;

    /** The site of a path that is refused if it is reached, and on which the JVM would not throw; or -1. */
    private final int unsupportedPath;

    private final long handle;
    private final Shape result;
    private final int scalarResults;
    private final int arrayResults;
    private final int[] passedInputs;
    private final List<Shape.Merged> merged;
    private final List<Integer> writtenInputs;
    private final List<Integer> rearrangedInputs;
    private final boolean returnsInput;
    private final boolean resultNeedsHeap;
    private final Faults faults;
    private final Map<List<Integer>, Optional<Program>> fromDevice = new ConcurrentHashMap<>(0);

    /** Reads the rest of the native compiler's reply. */
    Program(String kernelName, String report, MathMode math, AtomicBoolean isKnownToBeSlow, Wire.Reader reply,
            Linkage linkage) {
        this.kernelName = kernelName;
        this.report = report;
        this.math = math;
        this.isKnownToBeSlow = isKnownToBeSlow;
        mayRead = new boolean[reply.number()];
        mayWrite = new boolean[mayRead.length];
        mayReturn = new boolean[mayWrite.length];
        for (int at = 0; at < mayWrite.length; at++) {
            mayRead[at] = reply.flag();
            mayWrite[at] = reply.flag();
            mayReturn[at] = reply.flag();
        }
        lateScalars = new BitSet();
        for (int left = reply.number(); left > 0; left--) {
            lateScalars.set(reply.number());
        }
        mayRefuse = reply.flag();
        hasCuts = reply.flag();
        unsupportedPath = reply.number();
        position = reply.text();
        handle = reply.wide();
        ProgramLease.begin(this, handle);
        faults = new Faults(linkage.classes, linkage.initialisers.failed(), linkage.isDiscreet());
        ShapeReader shapes = new ShapeReader(reply, linkage);
        try {
            result = shapes.read();
        } catch (LinkFailure failure) {
            throw failure.asRefusal(kernelName, position);
        }
        scalarResults = shapes.scalarCount();
        arrayResults = shapes.arrayCount();
        passedInputs = shapes.passedInputs();
        merged = shapes.merged();
        writtenInputs = shapes.writtenInputs();
        rearrangedInputs = shapes.rearrangedInputs();
        returnsInput = shapes.returnsInput();
        resultNeedsHeap = shapes.needsHeap();
        PtxDump.startIfAsked();
    }

    private Program(Program original, long handle) {
        kernelName = original.kernelName;
        report = original.report;
        math = original.math;
        isKnownToBeSlow = original.isKnownToBeSlow;
        position = original.position;
        mayRead = original.mayRead;
        mayWrite = original.mayWrite;
        mayReturn = original.mayReturn;
        lateScalars = original.lateScalars;
        mayRefuse = original.mayRefuse;
        hasCuts = original.hasCuts;
        unsupportedPath = original.unsupportedPath;
        this.handle = handle;
        ProgramLease.begin(this, handle);
        result = original.result;
        scalarResults = original.scalarResults;
        arrayResults = original.arrayResults;
        passedInputs = original.passedInputs;
        merged = original.merged;
        writtenInputs = original.writtenInputs;
        rearrangedInputs = original.rearrangedInputs;
        returnsInput = original.returnsInput;
        resultNeedsHeap = original.resultNeedsHeap;
        faults = original.faults;
    }

    /** Returns whether there is such a scalar result, and it is known only once the kernels have run. */
    public boolean isLate(int scalarResult) {
        return scalarResult >= 0 && lateScalars.get(scalarResult);
    }

    /**
     * Returns this program with one more array parameter, a {@code long[]} from which its kernels load some of its
     * scalars; or null if code outside its kernels needs one of them.
     *
     * @param sources for each scalar parameter, its index in that array or -1
     */
    public @Nullable Program takingFromDevice(IntStream sources) {
        return fromDevice.computeIfAbsent(sources.boxed().toList(), this::derive).orElse(null);
    }

    private Optional<Program> derive(List<Integer> sources) {
        try {
            long derived = NativeCompiler.takingFromDevice(handle, sources.stream().mapToInt(at -> at).toArray());
            return derived == 0 ? Optional.empty() : Optional.of(new Program(this, derived));
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Returns the plan's handle in the native library. */
    public long handle() {
        return handle;
    }

    /** Returns the work's method as {@code Class.method}. */
    public String kernelName() {
        return kernelName;
    }

    /** Returns whether the plan refuses some arguments, or has a grid that a device may have no room for. */
    public boolean mayRefuse() {
        return mayRefuse;
    }

    /** Returns whether a kernel may be the first to reach code that cannot run on the device. */
    public boolean hasCuts() {
        return hasCuts;
    }

    /** Throws the refusal of a path that is unsupported and does not throw, if the plan has one. */
    void refuseUnsupportedPath() {
        if (unsupportedPath >= 0) {
            throw refusal(unsupportedPath);
        }
    }

    /** Returns whether the plan may write to an array parameter. */
    public boolean mayWrite(int arrayParameter) {
        return mayWrite[arrayParameter];
    }

    /** Returns whether the work writes to objects outside it, so that its result is {@link Changes}. */
    public boolean writesObjects() {
        return !writtenInputs.isEmpty();
    }

    /** Returns whether a later stage can take the result only as a heap object. */
    public boolean resultNeedsHeap() {
        return resultNeedsHeap;
    }

    /** Returns whether the result may hold an object of the application's, and so lead to data that is kept. */
    public boolean mayReturnKeptObject() {
        return returnsInput && !Mirrors.isEmpty();
    }

    /** Returns why a graph cannot hold work that {@link #writesObjects}. */
    public Refusal refusalToCapture() {
        return new Refusal(Reason.UNSUPPORTED, kernelName, position + ": " + kernelName + " writes to an object outside"
                + " it, and a graph replays with the fields that it was captured with. Submit the work instead, or keep"
                + " what it writes in primitive arrays.");
    }

    List<Integer> writtenInputs() {
        return writtenInputs;
    }

    List<Integer> rearrangedInputs() {
        return rearrangedInputs;
    }

    boolean mayRead(int arrayParameter) {
        return mayRead[arrayParameter];
    }

    boolean mayReturn(int arrayParameter) {
        return mayReturn[arrayParameter];
    }

    public int scalarResults() {
        return scalarResults;
    }

    public int arrayResults() {
        return arrayResults;
    }

    /**
     * Returns what the JVM would have thrown for a fault with these details. A kernel that stops at code which cannot
     * run on the device reports a fault too, and for that this returns the {@link Refusal}.
     *
     * @param inputs what each input held, or null if none of the application's code may run to build the exception
     */
    Throwable exception(int site, int[] details, @Nullable Object @Nullable [] inputs) {
        try {
            Wire.Reader in = new Wire.Reader(NativeCompiler.site(handle, site, details[0], details[1]));
            return in.flag()
                    ? faults.read(in, details, inputs, kernelName)
                    : new Refusal(in.reason(), kernelName, in.text());
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Returns the refusal at which the plan stopped. */
    public Refusal refusal(int site) {
        return (Refusal) exception(site, new int[2], null);
    }

    /** Takes the news that a job of this program is slow, and logs it unless its call site has been logged before. */
    public void warnOfSlowness() {
        try {
            if (!isKnownToBeSlow.get() && !isKnownToBeSlow.getAndSet(true)) {
                String reason = new Wire.Reader(NativeCompiler.slowness(handle)).text();
                Log.LOGGER.log(Level.WARNING, kernelName + " is slow on the device. " + reason);
            }
        } catch (RuntimeException | VirtualMachineError e) {
            // The work is running, and a logger that throws or a full heap is no reason to fail it.
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    String position() {
        return position;
    }

    String report() {
        return report;
    }

    MathMode math() {
        return math;
    }

    Shape result() {
        return result;
    }

    List<Shape.Merged> merged() {
        return merged;
    }

    @Nullable Object[] passedOf(@Nullable Object[] inputs) {
        @Nullable Object[] passed = passedInputs.length == 0 ? NOTHING : new Object[passedInputs.length];
        for (int at = 0; at < passed.length; at++) {
            Object input = inputs[passedInputs[at]];
            passed[at] = input instanceof Pending pending ? pending.first() : input;
        }
        return passed;
    }

    /** Returns each kernel's PTX by its name. */
    Map<String, String> modules() {
        try {
            Wire.Reader in = new Wire.Reader(NativeCompiler.modules(handle));
            Map<String, String> modules = new LinkedHashMap<>();
            for (int left = in.number(); left > 0; left--) {
                modules.put(in.text(), in.text());
            }
            return modules;
        } finally {
            Reference.reachabilityFence(this);
        }
    }
}
