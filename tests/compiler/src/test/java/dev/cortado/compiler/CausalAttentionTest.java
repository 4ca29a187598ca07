package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Rows of scores that grow with the token are split into tiled products, wherever the scores are kept. */
class CausalAttentionTest extends DeviceTest {
    private record Layer(int tokens, int earlier, int heads, int size, float[] queries, float[] keys, float[] out) {
        int seenBy(int token) {
            return earlier + token + 1;
        }

        /** Two heads share their keys, which are also the values. No weight needs {@code exp}, so all is exact. */
        void attend(int token, int head, float[] scores, int first) {
            int query = (token * heads + head) * size;
            float most = 0;
            for (int s = 0; s < seenBy(token); s++) {
                float score = 0;
                for (int i = 0; i < size; i++) score += queries[query + i] * keys[(s * heads + head / 2) * size + i];
                scores[first + s] = score;
                most = Math.max(most, score);
            }
            for (int i = 0; i < size; i++) {
                float sum = 0;
                for (int s = 0; s < seenBy(token); s++) {
                    sum += (scores[first + s] - most) * keys[(s * heads + head / 2) * size + i];
                }
                out[query + i] = sum / scores[first];
            }
        }
    }

    private Layer layer(int tokens, int earlier, int heads, int size) {
        int width = heads * size;
        return new Layer(tokens, earlier, heads, size, in.floats(tokens * width), in.floats((earlier + tokens) * width),
                new float[tokens * width]);
    }

    private void isTiled(Function<Layer, GpuSupplier<?>> work) {
        Widths.requireWide("tiled", gpu.explain(work.apply(layer(256, 0, 16, 64))));
        GpuSupplier<?> small = work.apply(layer(19, 3, 4, 6));
        Schedules.force("rewritten,expanded,distributed,tiled");
        assertTrue(gpu.explain(small).toString().contains("_tiled"), gpu.explain(small)::toString);
        same(small);
    }

    @Test
    void aNewRowInALoopOverTokensAndHeadsAtOnce() {
        isTiled(it -> () -> {
            IntStream.range(0, it.tokens * it.heads).parallel().forEach(
                    at -> it.attend(at / it.heads, at % it.heads, new float[it.seenBy(at / it.heads)], 0));
            return it.out;
        });
    }

    @Test
    void theCallersRowForEachHeadEndsWithTheLastTokensScores() {
        isTiled(it -> {
            int room = it.seenBy(it.tokens) + 1;
            float[] scores = in.floats(it.heads * room);
            return () -> {
                for (int token = 0; token < it.tokens; token++) {
                    for (int head = 0; head < it.heads; head++) it.attend(token, head, scores, head * room);
                }
                return scores;
            };
        });
    }
}
