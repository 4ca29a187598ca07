package dev.cortado.examples.chat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A model's sizes.
 *
 * @param keyHeads how many heads have keys and values of their own, which the others share
 * @param context the most tokens that it was trained for
 */
public record Config(int width, int hidden, int layers, int heads, int keyHeads, int headSize, int vocabulary,
        int context, float epsilon, double theta, @Nullable Stretch stretch, boolean isTied) {
    /** Values that {@code config.json} must have, where it has the key at all. */
    private static final Map<String, String> REQUIRED =
            Map.of("hidden_act", "silu", "attention_bias", "false", "mlp_bias", "false", "rope_interleaved", "false");

    /** How Llama 3 slows its longest rotations, to reach beyond the context that it was first trained for. */
    public record Stretch(double factor, double low, double high, double context) {
        double apply(double frequency) {
            double turns = context * frequency / (2 * Math.PI);
            double unchanged = Math.min(1, Math.max(0, (turns - low) / (high - low)));
            return frequency * (unchanged + (1 - unchanged) / factor);
        }
    }

    int keyWidth() {
        return keyHeads * headSize;
    }

    float[] rotaryFrequencies() {
        float[] frequencies = new float[headSize / 2];
        for (int i = 0; i < frequencies.length; i++) {
            double plain = Math.pow(theta, -2.0 * i / headSize);
            frequencies[i] = (float) (stretch == null ? plain : stretch.apply(plain));
        }
        return frequencies;
    }

    /** Reads a {@code config.json}. */
    static Config read(Path file) {
        return Json.read(file, json -> {
            String type = Json.member(json, "model_type").getAsString();
            if (!type.equals("llama")) {
                throw new BadModel(file + ": the architecture is " + type + ", and only llama is supported");
            }
            REQUIRED.forEach((key, value) -> {
                if (json.has(key) && !json.get(key).getAsString().equals(value)) {
                    throw new BadModel(file + ": " + key + " is " + json.get(key) + ", which is not supported");
                }
            });
            Config config = of(json, file);
            if (config.heads % config.keyHeads != 0 || config.headSize % 2 != 0) {
                throw new BadModel(file + ": the heads do not share their keys evenly, or their size is odd");
            }
            return config;
        });
    }

    private static Config of(JsonObject json, Path file) {
        int width = size(json, "hidden_size");
        int heads = size(json, "num_attention_heads");
        // Version 5 of transformers moved the rotation's settings into one object.
        JsonObject rope = List.of("rope_parameters", "rope_scaling").stream()
                .filter(key -> Json.has(json, key))
                .map(json::getAsJsonObject)
                .findFirst()
                .orElseGet(JsonObject::new);
        JsonElement theta = (rope.has("rope_theta") ? rope : json).get("rope_theta");
        return new Config(
                width,
                size(json, "intermediate_size"),
                size(json, "num_hidden_layers"),
                heads,
                Json.has(json, "num_key_value_heads") ? size(json, "num_key_value_heads") : heads,
                Json.has(json, "head_dim") ? size(json, "head_dim") : width / heads,
                size(json, "vocab_size"),
                size(json, "max_position_embeddings"),
                Json.member(json, "rms_norm_eps").getAsFloat(),
                theta == null ? 10_000 : theta.getAsDouble(),
                stretchOf(rope, file),
                Json.has(json, "tie_word_embeddings") && json.get("tie_word_embeddings").getAsBoolean());
    }

    private static @Nullable Stretch stretchOf(JsonObject rope, Path file) {
        JsonElement type = rope.get(rope.has("rope_type") ? "rope_type" : "type");
        if (type == null || type.getAsString().equals("default")) {
            return null;
        }
        if (!type.getAsString().equals("llama3")) {
            throw new BadModel(file + ": the rope scaling " + type + " is not supported");
        }
        return new Stretch(
                Json.member(rope, "factor").getAsDouble(),
                Json.member(rope, "low_freq_factor").getAsDouble(),
                Json.member(rope, "high_freq_factor").getAsDouble(),
                size(rope, "original_max_position_embeddings"));
    }

    private static int size(JsonObject json, String key) {
        int size = Json.member(json, key).getAsInt();
        if (size <= 0) {
            throw new IllegalArgumentException(key + " is " + size);
        }
        return size;
    }
}
