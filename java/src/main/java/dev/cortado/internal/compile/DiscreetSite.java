package dev.cortado.internal.compile;

import java.lang.invoke.MethodType;
import org.jspecify.annotations.Nullable;

/** A method whose calls are offloaded unasked. Finding and compiling are apart, so callers need not wait. */
public final class DiscreetSite {
    private final CallSite site;
    private final MathMode math;

    /**
     * The method is the one that {@code owner} declares, whatever a receiver overrides it with. Every refusal is
     * remembered, even one for a class that is not initialised: make a new site once it is.
     */
    public DiscreetSite(Class<?> owner, String name, MethodType type, boolean isStatic, Terms terms) {
        Chunks.avoidCommonPool();
        site = new CallSite(owner, name, type, isStatic, new Discretion(terms), used -> false);
        math = terms.allowed().contains(Departure.REASSOCIATION) ? MathMode.REASSOCIATE : MathMode.EXACT;
    }

    /**
     * Returns the call, or null if nothing has been compiled for such arguments. Any receiver comes first, and
     * primitives must be boxed as declared.
     *
     * @throws Refusal if such arguments have been refused
     */
    public @Nullable Call find(@Nullable Object[] arguments) {
        return site.find(new Roots(arguments), math);
    }

    /** As {@link #find}, compiling if need be. Its call has a {@link Forecast}. */
    public Call compile(@Nullable Object[] arguments) {
        return site.call(new Roots(arguments), math);
    }
}
