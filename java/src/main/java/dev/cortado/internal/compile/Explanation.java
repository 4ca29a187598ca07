package dev.cortado.internal.compile;

import org.jspecify.annotations.Nullable;

/** The compiler's account of a piece of work. */
public final class Explanation {
    private final String text;
    private final @Nullable Program program;

    private Explanation(String text, @Nullable Program program) {
        this.text = text;
        this.program = program;
    }

    /** Compiles a {@code GpuSupplier} or {@code GpuRunnable}, unless that has been done, and runs nothing. */
    public static Explanation of(Object work, MathMode math) {
        try {
            Program program = Call.of(work, math).program();
            return new Explanation(join(program.kernelName(), program.report()), program);
        } catch (Refusal refusal) {
            String verdict = "refused (" + refusal.reason() + "): " + refusal.getMessage();
            return new Explanation(join(join(refusal.kernel(), refusal.report()), verdict), null);
        }
    }

    private static String join(String first, String second) {
        return (first + "\n" + second).stripTrailing();
    }

    /** Returns the work's name, the fate of each loop, and any refusal. */
    public String text() {
        return text;
    }

    /** Returns every kernel's module. */
    public String ptx() {
        return program == null ? "" : String.join("\n", program.modules().values());
    }
}
