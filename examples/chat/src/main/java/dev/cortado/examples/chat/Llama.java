package dev.cortado.examples.chat;

import java.util.stream.IntStream;

/** A decoder of the Llama architecture. Nothing here knows about a GPU. */
@SuppressWarnings("ArrayRecordComponent")
public record Llama(Config config, Matrix embedding, Layer[] layers, float[] finalGain, Matrix classifier) {
    /** One block of attention and one gated feed-forward block. */
    public record Layer(float[] attentionGain, Matrix query, Matrix key, Matrix value, Matrix output,
            float[] feedForwardGain, Matrix gate, Matrix up, Matrix down) {}

    /** The keys and values of the tokens so far, and the scores of the next. */
    public static final class State {
        final float[][] keys;
        final float[][] values;
        final float[] cosines;
        final float[] sines;
        final float[] logits;

        /** It has room for {@code context} tokens. */
        public State(Config config, int context) {
            keys = new float[config.layers()][context * config.keyWidth()];
            values = new float[config.layers()][context * config.keyWidth()];
            logits = new float[config.vocabulary()];
            float[] frequencies = config.rotaryFrequencies();
            cosines = new float[context * frequencies.length];
            sines = new float[cosines.length];
            for (int at = 0; at < cosines.length; at++) {
                int position = at / frequencies.length;
                float angle = position * frequencies[at % frequencies.length];
                cosines[at] = (float) Math.cos(angle);
                sines[at] = (float) Math.sin(angle);
            }
        }

        /** Returns the scores themselves, which the next step overwrites. */
        public float[] logits() {
            return logits;
        }
    }

    /** Takes in one token, and returns the likeliest to follow it. */
    public int next(State state, int token, int position) {
        float[] x = new float[config.width()];
        embed(token, x, 0);
        return run(state, x, 1, position);
    }

    /** As {@link #next} for each of several tokens, which reads the weights only once. */
    public int next(State state, int[] tokens, int position) {
        float[] x = new float[tokens.length * config.width()];
        for (int t = 0; t < tokens.length; t++) {
            embed(tokens[t], x, t);
        }
        return run(state, x, tokens.length, position);
    }

    private void embed(int token, float[] x, int row) {
        for (int i = 0; i < config.width(); i++) {
            x[row * config.width() + i] = embedding.get(token * config.width() + i);
        }
    }

    /** {@code x} has a row for each of {@code count} tokens. */
    private int run(State state, float[] x, int count, int position) {
        int width = config.width();
        int queryWidth = config.heads() * config.headSize();
        int keyWidth = config.keyWidth();
        float[] normal = new float[count * width];
        float[] change = new float[count * width];
        float[] queries = new float[count * queryWidth];
        float[] attended = new float[count * queryWidth];
        float[] gates = new float[count * config.hidden()];
        float[] ups = new float[count * config.hidden()];
        for (int l = 0; l < layers.length; l++) {
            Layer layer = layers[l];
            float[] keys = state.keys[l];
            float[] values = state.values[l];
            normalise(x, 0, count, layer.attentionGain, normal);
            multiply(layer.query, queryWidth, width, normal, count, queries, 0);
            multiply(layer.key, keyWidth, width, normal, count, keys, position);
            multiply(layer.value, keyWidth, width, normal, count, values, position);
            rotate(state, queries, 0, config.heads(), count, position);
            rotate(state, keys, position, config.keyHeads(), count, position);
            attend(queries, keys, values, count, position, attended);
            multiply(layer.output, width, queryWidth, attended, count, change, 0);
            add(change, x);
            normalise(x, 0, count, layer.feedForwardGain, normal);
            multiply(layer.gate, config.hidden(), width, normal, count, gates, 0);
            multiply(layer.up, config.hidden(), width, normal, count, ups, 0);
            for (int i = 0; i < gates.length; i++) {
                gates[i] = gates[i] / (1 + (float) Math.exp(-gates[i])) * ups[i];
            }
            multiply(layer.down, width, config.hidden(), gates, count, change, 0);
            add(change, x);
        }
        normalise(x, count - 1, 1, finalGain, normal);
        multiply(classifier, config.vocabulary(), width, normal, 1, state.logits, 0);
        int best = 0;
        for (int i = 1; i < state.logits.length; i++) {
            if (state.logits[i] > state.logits[best]) {
                best = i;
            }
        }
        return best;
    }

    /** Multiplies each of {@code count} rows of {@code in} by the weights, into {@code out} from row {@code first}. */
    private static void multiply(Matrix weights, int rows, int columns, float[] in, int count, float[] out, int first) {
        IntStream.range(0, rows).parallel().forEach(row -> {
            for (int t = 0; t < count; t++) {
                out[(first + t) * rows + row] = weights.dot(row, columns, in, t * columns);
            }
        });
    }

    /** Scales {@code count} rows, from row {@code first} on, by their root mean square and a gain. */
    private void normalise(float[] x, int first, int count, float[] gain, float[] out) {
        int width = config.width();
        for (int t = 0; t < count; t++) {
            int start = (first + t) * width;
            float squares = 0;
            for (int i = 0; i < width; i++) {
                squares += x[start + i] * x[start + i];
            }
            float scale = 1 / (float) Math.sqrt(squares / width + config.epsilon());
            for (int i = 0; i < width; i++) {
                out[t * width + i] = gain[i] * (x[start + i] * scale);
            }
        }
    }

    /** Turns each pair of a head's elements, half a head apart, by an angle that tells the token's position. */
    private void rotate(State state, float[] vectors, int first, int heads, int count, int position) {
        int half = config.headSize() / 2;
        for (int t = 0; t < count; t++) {
            for (int head = 0; head < heads; head++) {
                for (int i = 0; i < half; i++) {
                    int at = ((first + t) * heads + head) * 2 * half + i;
                    float cos = state.cosines[(position + t) * half + i];
                    float sin = state.sines[(position + t) * half + i];
                    float a = vectors[at];
                    float b = vectors[at + half];
                    vectors[at] = a * cos - b * sin;
                    vectors[at + half] = b * cos + a * sin;
                }
            }
        }
    }

    private void attend(float[] queries, float[] keys, float[] values, int count, int position, float[] out) {
        int size = config.headSize();
        int heads = config.heads();
        int keyWidth = config.keyWidth();
        int group = heads / config.keyHeads();
        float scale = 1 / (float) Math.sqrt(size);
        for (int t = 0; t < count; t++) {
            for (int head = 0; head < heads; head++) {
                int query = (t * heads + head) * size;
                int key = head / group * size;
                int seen = position + t + 1;
                float[] scores = new float[seen];
                float most = Float.NEGATIVE_INFINITY;
                for (int s = 0; s < seen; s++) {
                    float score = 0;
                    for (int i = 0; i < size; i++) {
                        score += queries[query + i] * keys[s * keyWidth + key + i];
                    }
                    scores[s] = score * scale;
                    most = Math.max(most, scores[s]);
                }
                float total = 0;
                for (int s = 0; s < seen; s++) {
                    scores[s] = (float) Math.exp(scores[s] - most);
                    total += scores[s];
                }
                for (int i = 0; i < size; i++) {
                    float sum = 0;
                    for (int s = 0; s < seen; s++) {
                        sum += scores[s] * values[s * keyWidth + key + i];
                    }
                    out[query + i] = sum / total;
                }
            }
        }
    }

    private static void add(float[] change, float[] x) {
        for (int i = 0; i < x.length; i++) {
            x[i] += change[i];
        }
    }
}
