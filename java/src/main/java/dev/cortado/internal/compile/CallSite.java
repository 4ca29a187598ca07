package dev.cortado.internal.compile;

import dev.cortado.internal.Flight;
import dev.cortado.internal.NativeLibrary;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One lambda expression or method, and the variants compiled for it. Thread-safe; a hit takes no lock. */
final class CallSite {
    /** The oldest variant is dropped to make room for another. */
    private static final int MAX_VARIANTS = 64;

    /**
     * How long to wait for another thread's compilation before compiling as well. That thread may be waiting for a
     * class that this one is initialising.
     */
    private static final long PATIENCE_SECONDS = 5;

    /** How often the table of objects may turn out otherwise than a compilation was told. */
    private static final int MAX_TABLES = 16;

    private final Class<?> owner;
    private final String name;
    private final MethodType type;
    private final boolean isStatic;
    private final @Nullable Discretion discretion;
    private final Predicate<Class<?>> countsAsInitialised;
    private final ReentrantLock compiling = new ReentrantLock();
    private final AtomicBoolean isKnownToBeSlow;
    private volatile Variant[] variants = new Variant[0];

    CallSite(Class<?> owner, String name, MethodType type, boolean isStatic) {
        this(owner, name, type, isStatic, null, used -> false);
    }

    CallSite(Class<?> owner, String name, MethodType type, boolean isStatic, @Nullable Discretion discretion,
            Predicate<Class<?>> countsAsInitialised) {
        this.countsAsInitialised = countsAsInitialised;
        this.discretion = discretion;
        this.owner = owner;
        this.name = name;
        this.type = type;
        this.isStatic = isStatic;
        // The agent weighs each call itself, and prints nothing unasked.
        isKnownToBeSlow = new AtomicBoolean(discretion != null);
    }

    Call call(Roots roots, MathMode math) {
        Call call = find(roots, math);
        if (call != null) {
            return call;
        }
        boolean locked = lock();
        try {
            call = find(roots, math);
            if (call != null) {
                return call;
            }
            return Flight.isOn() ? CompilationEvent.around(() -> compile(roots, math)) : compile(roots, math);
        } finally {
            if (locked) {
                compiling.unlock();
            }
        }
    }

    private boolean lock() {
        try {
            return compiling.tryLock(PATIENCE_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    @Nullable Call find(Roots roots, MathMode math) {
        for (Variant variant : variants) {
            Call call = variant.math == math ? variant.tryCall(roots, false) : null;
            if (call != null) {
                return call;
            }
        }
        return null;
    }

    /**
     * Compiling runs initialisers, which may change inputs that it has read already. So the inputs are read again
     * afterwards, and if they no longer suit the code, it is compiled again. That ends, because each further round
     * needs a class that no earlier one used. Likewise the table of objects grows as the compiler follows fields, and
     * the next round starts from all that the last one found.
     */
    private Call compile(Roots roots, MathMode math) {
        NativeLibrary.load();
        List<Class<?>> rootTypes = new ArrayList<>(type.parameterList());
        if (!isStatic) {
            rootTypes.add(0, owner);
        }
        Authors authors = new Authors(owner, isStatic, roots);
        Set<Class<?>> initialised = new HashSet<>();
        ObjectTable.Plan plan = new ObjectTable.Plan();
        boolean specialisesAll = false;
        for (int misses = 0; misses < MAX_TABLES; ) {
            Linkage linkage = new Linkage(roots, rootTypes, authors, discretion, countsAsInitialised, plan);
            Variant variant = compile(linkage, math, specialisesAll);
            if (variant.mayGainFromFlags && !specialisesAll) {
                specialisesAll = true;
                continue;
            }
            if (!linkage.hasFailed() || variant.isAccepted() || discretion != null) {
                remember(variant);
            }
            boolean mayHaveChanged = initialised.addAll(linkage.initialisers.used());
            ObjectTable.Plan own = linkage.ownPlan();
            if (!mayHaveChanged && own == null) {
                return variant.call(linkage.values(), linkage.arguments, true);
            }
            Call call = variant.tryCall(roots, true);
            if (call != null) {
                return call;
            }
            misses += mayHaveChanged ? 0 : 1;
            plan = own == null ? new ObjectTable.Plan() : own;
        }
        throw new IllegalStateException("an argument changed while it was being submitted");
    }

    private Variant compile(Linkage linkage, MathMode math, boolean specialisesAll) {
        Wire.Writer entry = new Wire.Writer().number(linkage.classes.numberOf(owner));
        entry.text(name).text(type.toMethodDescriptorString()).flag(isStatic).constant(math).flag(specialisesAll);
        if (discretion != null) {
            discretion.writeTo(entry);
        }
        Wire.Reader reply = new Wire.Reader(NativeCompiler.compile(linkage, entry.finish()));
        return new Variant(linkage, math, isKnownToBeSlow, reply);
    }

    private synchronized void remember(Variant variant) {
        Variant[] grown = new Variant[Math.min(variants.length + 1, MAX_VARIANTS)];
        grown[0] = variant;
        System.arraycopy(variants, 0, grown, 1, grown.length - 1);
        variants = grown;
    }
}
