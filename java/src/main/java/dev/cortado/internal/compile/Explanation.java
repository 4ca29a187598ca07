package dev.cortado.internal.compile;

import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The compiler's account of a piece of work, and of what it will do with the arguments that it has now. */
public final class Explanation {
    private final String text;
    private final @Nullable Program program;

    private Explanation(@Nullable Program program, String... parts) {
        this.program = program;
        text = Arrays.stream(parts)
                .map(String::stripTrailing)
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining("\n"));
    }

    /**
     * Compiles a {@code GpuSupplier} or {@code GpuRunnable}, unless that has been done, and launches nothing.
     *
     * @param context the handle of the executor's device, or 0 if it has none
     */
    public static Explanation of(Object work, MathMode math, long context) {
        Call call;
        try {
            call = Call.of(work, math);
        } catch (Refusal refusal) {
            return new Explanation(null, refusal.kernel(), refusal.report(), describe(refusal));
        }
        Program program = call.program();
        DryRun run = DryRun.of(call, context);
        Throwable ending = run.ending();
        String last = ending == null ? "" : describe(ending);
        String account = run.account();
        if (call.writesObjects()) {
            // The plan knows only of arrays, and not where its results go.
            String obstacle = "graph: " + program.position() + ": the work writes to an object outside it";
            account = account.replaceFirst("graph: nothing .*", Matcher.quoteReplacement(obstacle));
        }
        return new Explanation(program, program.kernelName(), account, last);
    }

    private static String describe(Throwable ending) {
        if (ending instanceof Refusal refusal) {
            return "refused (" + refusal.reason() + "): " + refusal.getMessage();
        }
        // The exception's class may be the application's, whose methods are not for explain to run.
        String frames = Arrays.stream(ending.getStackTrace()).map(it -> "\n\tin " + it).collect(Collectors.joining());
        return "throws " + ending.getClass().getName() + frames;
    }

    /** Returns the work's name, how each loop runs, the schedule for its arguments, and any refusal. */
    public String text() {
        return text;
    }

    /** Returns every kernel's module. */
    public String ptx() {
        return program == null ? "" : String.join("\n", program.modules().values());
    }
}
