package dev.cortado.examples.chat;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuResidency;
import dev.cortado.GpuSupplier;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Feeds a model one sequence of tokens. This is all that the example has to do with Cortado. */
public final class Decoder implements AutoCloseable {
    private final Llama model;
    private final Llama.State state;
    private final int[] taken;
    private final @Nullable GpuExecutor gpu;
    private final @Nullable GpuResidency kept;
    private int position;

    /** With no executor, the same code runs on the JVM. */
    public Decoder(Llama model, int context, @Nullable GpuExecutor gpu) {
        this.model = model;
        this.gpu = gpu;
        state = new Llama.State(model.config(), context);
        taken = new int[context];
        kept = gpu == null ? null : gpu.keep(model, state);
    }

    /** Returns the token that is likeliest to follow a text. What it shares with the last text is not read again. */
    public int after(int[] text) {
        if (text.length == 0 || text.length > taken.length) {
            throw new BadModel("the text has " + text.length + " tokens, and there is room for 1 to " + taken.length);
        }
        if (Arrays.stream(text).anyMatch(token -> token >= model.config().vocabulary())) {
            throw new BadModel("the tokenizer has tokens that the model does not");
        }
        int differs = Arrays.mismatch(taken, 0, position, text, 0, text.length);
        int start = Math.min(differs < 0 ? position : differs, text.length - 1);
        int[] fresh = Arrays.copyOfRange(text, start, text.length);
        System.arraycopy(fresh, 0, taken, start, fresh.length);
        position = text.length;
        return run(() -> model.next(state, fresh, start));
    }

    /** Adds a token to the text, which must have {@link #room}, and returns the likeliest to follow. */
    public int after(int token) {
        int at = position++;
        taken[at] = token;
        return run(() -> model.next(state, token, at));
    }

    private int run(GpuSupplier<Integer> work) {
        return gpu == null ? work.get() : gpu.submit(work).get();
    }

    /** Returns how many more tokens the text can take. */
    public int room() {
        return taken.length - position;
    }

    /** Returns the score of each token as the next. */
    public float[] logits() {
        if (kept != null) {
            kept.toHost(state.logits).get();
        }
        return state.logits.clone();
    }

    @Override
    public void close() {
        if (kept != null) {
            kept.close();
        }
    }
}
