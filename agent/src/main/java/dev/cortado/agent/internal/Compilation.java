package dev.cortado.agent.internal;

import dev.cortado.internal.NativeLibrary;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Departure;
import dev.cortado.internal.compile.DiscreetSite;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.compile.Terms;
import java.lang.invoke.MethodType;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The compiled forms of one method. They are made on the compiler's thread, and looked up on the caller's. */
final class Compilation implements Terms {
    /** A method that needs more, for arguments of ever new classes, is not worth the compiler's time. */
    private static final int MAX_ATTEMPTS = 64;
    private static final int MAX_MISHAPS = 8;

    private final Class<?> owner;
    private final Candidate method;
    private final Services services;
    private final Set<Class<?>> sources = ConcurrentHashMap.newKeySet();
    private final Set<Class<?>> awaited = ConcurrentHashMap.newKeySet();
    private volatile @Nullable DiscreetSite site;
    private volatile @Nullable Declined failure;
    private Signal running = Signal.given();
    private int attempts;
    private int mishaps;

    Compilation(Class<?> owner, Candidate method, Services services) {
        this.owner = owner;
        this.method = method;
        this.services = services;
    }

    /**
     * Returns the call, or null if nothing has been compiled for such arguments yet.
     *
     * @throws Refusal if the compiler has refused them
     */
    @Nullable Call find(@Nullable Object[] arguments) {
        if (!awaited.isEmpty() && awaited.removeIf(LoadedClasses::isInitialised)) {
            site = null;
        }
        DiscreetSite known = site;
        Call call = known == null ? null : known.find(arguments);
        Class<?> changed = services.classes().firstRedefined(sources);
        if (changed != null) {
            throw new Declined(Tally.Why.REFUSED, "the class " + changed.getName() + " has been redefined");
        }
        Declined reason = call == null ? failure : OffHeapUse.objectionTo(call);
        if (reason != null) {
            throw reason;
        }
        return call;
    }

    /** Starts compiling, unless that is under way for any arguments, and returns what ends with it. */
    synchronized Signal start(@Nullable Object[] arguments, Consumer<Call> then) {
        if (running.isGiven() && failure == null) {
            Signal done = new Signal();
            Background.compile(() -> compile(arguments, then, done));
            running = done;
        }
        return running;
    }

    private void compile(@Nullable Object[] arguments, Consumer<Call> then, Signal done) {
        try {
            Throwable missing = Background.beforeExit(NativeLibrary::problem);
            if (missing != null) {
                failure = new Declined(Tally.Why.NO_DEVICE, String.valueOf(missing.getMessage()));
                return;
            }
            Call call = currentSite().compile(arguments);
            if (call.compiledNow()) {
                countAttempt();
            }
            Declined objection = OffHeapUse.objectionTo(call);
            if (objection == null) {
                then.accept(call);
            } else {
                method.tally().stayed(objection.why, String.valueOf(objection.getMessage()));
            }
        } catch (Refusal refusal) {
            countAttempt();
            method.tally().stayed(Tally.Why.REFUSED, String.valueOf(refusal.getMessage()));
        } catch (RuntimeException | OutOfMemoryError e) {
            // The method may be running on the CPU meanwhile, and changing the objects that the compiler looks at.
            method.tally().stayed(Tally.Why.FAILED, "compiling it failed: " + e);
            if (++mishaps == MAX_MISHAPS) {
                failure = new Declined(Tally.Why.FAILED, "compiling it failed: " + e);
            }
        } catch (Error e) {
            failure = new Declined(Tally.Why.FAILED, "compiling it failed: " + e);
        } finally {
            done.give();
            services.quiet().lift();
        }
    }

    private void countAttempt() {
        if (++attempts == MAX_ATTEMPTS) {
            failure = new Declined(Tally.Why.REFUSED, "it has been compiled " + MAX_ATTEMPTS + " times already");
        }
    }

    private DiscreetSite currentSite() {
        DiscreetSite current = site;
        if (current == null) {
            MethodType type = MethodType.fromMethodDescriptorString(method.descriptor(), owner.getClassLoader());
            current = new DiscreetSite(owner, method.name(), type, method.isStatic(), this);
            site = current;
        }
        return current;
    }

    @Override
    public Set<Departure> allowed() {
        return services.options().allowed();
    }

    @Override
    public byte @Nullable [] classFile(Class<?> type) {
        sources.add(type);
        LoadedClasses.Original original = services.classes().original(type);
        return original == null ? null : original.file();
    }

    @Override
    public boolean wasDefinedFrom(Class<?> type, byte[] file) {
        return services.classes().wasDefinedFrom(type, file);
    }

    @Override
    public boolean awaitsInitialiser(Class<?> type) {
        boolean awaits = services.classes().awaitsInitialiser(type);
        if (awaits) {
            awaited.add(type);
        }
        return awaits;
    }
}
