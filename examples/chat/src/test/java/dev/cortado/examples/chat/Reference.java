package dev.cortado.examples.chat;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.gson.Gson;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** What transformers gave in single precision, as {@code scripts/chat_reference.py} prints it. */
record Reference(int[] prompt, int stride, List<Step> steps) {
    /** The likeliest token, its logit, and every {@code stride}th logit. */
    record Step(int token, float best, float[] sample) {}

    static Reference of(String name) {
        return new Gson().fromJson(
                new InputStreamReader(Reference.class.getResourceAsStream(name + ".json"), StandardCharsets.UTF_8),
                Reference.class);
    }

    /** Checks the first {@code count} greedy tokens and their logits. */
    void check(Decoder decoder, int count, double tolerance) {
        for (int at = 0; at < count; at++) {
            Step step = steps.get(at);
            int token = at == 0 ? decoder.after(prompt) : decoder.after(steps.get(at - 1).token);
            float[] logits = decoder.logits();
            assertEquals(step.token, token, "token " + at);
            assertEquals(step.best, logits[token], tolerance, "the best logit of token " + at);
            for (int i = 0; i < step.sample.length; i++) {
                assertEquals(step.sample[i], logits[i * stride], tolerance, "logit " + i * stride + " of token " + at);
            }
        }
    }
}
