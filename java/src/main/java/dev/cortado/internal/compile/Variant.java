package dev.cortado.internal.compile;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The outcome of one compilation: a program or a refusal, for all submissions whose inputs are as it assumed. */
final class Variant {
    final MathMode math;

    /** Whether its loops were refused, perhaps for a path that the present value of a flag rules out. */
    final boolean mayGainFromFlags;

    /** Null where an input can never change, and need not be read again. */
    private final @Nullable Input[] inputs;

    private final ClassFiles.Revision[] revisions;
    private final List<Regions.Facts> regions;
    private final boolean hasTable;
    private final int scalarCount;
    private final int arrayCount;
    private final @Nullable Program program;
    private final @Nullable Refusal refusal;

    /** The classes that were being initialised when it was compiled, until they are known to have succeeded. */
    private volatile List<Class<?>> inProgress;

    private volatile @Nullable Precedent precedent;

    /** Reads the native compiler's reply. */
    Variant(Linkage linkage, MathMode math, AtomicBoolean isKnownToBeSlow, Wire.Reader reply) {
        this.math = math;
        inputs = new Input[linkage.inputs().size()];
        for (int at = 0; at < inputs.length; at++) {
            Input input = linkage.inputs().get(at);
            inputs[at] = input.isFixed() ? null : input;
        }
        regions = linkage.regions();
        hasTable = linkage.ownPlan() != null;
        revisions = linkage.classes.revisions();
        inProgress = List.copyOf(linkage.initialisers.inProgress());
        scalarCount = linkage.arguments.scalars().length;
        arrayCount = linkage.arguments.arrays().length;

        String kernel = reply.text();
        String report = reply.text();
        boolean accepted = reply.flag();
        program = accepted ? new Program(kernel, report, math, isKnownToBeSlow, reply, linkage) : null;
        refusal = accepted ? null : new Refusal(reply.reason(), kernel, reply.text(), report);
        mayGainFromFlags = !accepted && reply.flag();
    }

    boolean isAccepted() {
        return program != null;
    }

    /** Returns the call, or null if the inputs or the code are not as this variant assumes. */
    @Nullable Call tryCall(Roots roots, boolean compiledNow) {
        if (!inProgress.isEmpty() && !awaitInitialisers()) {
            return null;
        }
        int version = Mirrors.version();
        @Nullable Object[] values = new Object[inputs.length];
        Arguments arguments = new Arguments(scalarCount, arrayCount);
        try {
            for (ClassFiles.Revision revision : revisions) {
                if (!revision.isCurrent()) {
                    return null;
                }
            }
            Precedent known = precedent;
            Call repeated = known == null || compiledNow ? null : known.follow(roots);
            if (repeated != null) {
                return repeated;
            }
            if (hasTable && !makeTable(roots, values)) {
                return null;
            }
            for (int at = 0; at < inputs.length; at++) {
                Input input = inputs[at];
                if (input != null) {
                    if (!hasTable || isFromTable(input)) {
                        values[at] = input.source().read(roots, values);
                    }
                    if (!input.bind(values[at], arguments)) {
                        return null;
                    }
                }
            }
        } catch (LinkFailure e) {
            // Compiling meets the same obstacle, and says where.
            return null;
        }
        boolean isAlike = regions.isEmpty() || Regions.satisfy(arguments.placeRegions(), regions);
        if (!isAlike) {
            return null;
        }
        boolean mayRepeat = inputs.length >= Precedent.LEAST_INPUTS && !hasTable && !Mirrors.isEmpty();
        return mayRepeat ? remembered(values, arguments, compiledNow, version) : call(values, arguments, compiledNow);
    }

    /** {@code version} is that of what was kept before the values were read. */
    private Call remembered(@Nullable Object[] values, Arguments arguments, boolean compiledNow, int version) {
        @Nullable Object[] bound = arguments.arrays().clone();
        Call call = call(values, arguments, compiledNow);
        if (Mirrors.version() == version && Precedent.canBe(call)) {
            Precedent known = Objects.requireNonNullElseGet(precedent, () -> new Precedent(inputs, values));
            known.set(call, bound);
            precedent = known;
        }
        return call;
    }

    private boolean isFromTable(@Nullable Input input) {
        if (input != null && input.source() instanceof InputSource.Value value) {
            return isFromTable(inputs[value.input()]);
        }
        return input != null && input.isFromTable();
    }

    /** Reads the inputs that the table starts from. Returns false if one is not as this variant assumes. */
    private boolean makeTable(Roots roots, @Nullable Object[] values) {
        Arguments unused = new Arguments(scalarCount, arrayCount);
        for (int at = 0; at < inputs.length; at++) {
            Input input = inputs[at];
            if (input != null && !isFromTable(input)) {
                values[at] = input.source().read(roots, values);
                if (!input.bind(values[at], unused)) {
                    return false;
                }
            }
        }
        roots.use(new ObjectTable(Objects.requireNonNull(planOf(Arrays.asList(inputs), roots, values))));
        return true;
    }

    /** Returns null if none of the inputs comes from a table. */
    static ObjectTable.@Nullable Plan planOf(
            List<? extends @Nullable Input> inputs, Roots roots, @Nullable Object[] values) {
        ObjectTable.Plan plan = null;
        for (Input input : inputs) {
            if (input != null && input.source() instanceof TableSource source) {
                plan = plan == null ? new ObjectTable.Plan() : plan;
                source.addTo(plan, roots, values);
            }
        }
        return plan;
    }

    /** Waits, as the JVM would, unless this thread is the one that runs them. Returns whether none has failed. */
    private boolean awaitInitialisers() {
        List<Class<?>> classes = inProgress;
        if (classes.stream().anyMatch(type -> Initialisers.attempt(type) != null)) {
            return false;
        }
        inProgress = classes.stream().filter(type -> !NativeAccess.isInitialised(type)).toList();
        return true;
    }

    Call call(@Nullable Object[] values, Arguments arguments, boolean compiledNow) {
        if (refusal != null) {
            throw refusal;
        }
        return new Call(Objects.requireNonNull(program), inputs, values, arguments, compiledNow);
    }
}
