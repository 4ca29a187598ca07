package dev.cortado.examples.chat;

import com.google.gson.Gson;
import dev.cortado.SmallFloats;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Writes a Hugging Face folder of random weights, for tests and for benchmarks on a host with no network.
 *
 * @param type {@code F32}, {@code F16} or {@code BF16}
 */
public record SeededModel(Config config, String type, int shards) {
    private record Tensor(String name, List<Integer> shape) {
        int columns() {
            return shape.get(shape.size() - 1);
        }

        int rows() {
            return shape.size() == 1 ? 1 : shape.get(0);
        }
    }

    /** Writes the configuration and the weights, but no tokenizer. */
    public void write(Path folder) throws IOException {
        Files.writeString(folder.resolve("config.json"), new Gson().toJson(settings()));
        List<Tensor> all = tensors();
        Map<String, String> files = new LinkedHashMap<>();
        for (int shard = 0; shard < shards; shard++) {
            String file = shards == 1 ? Safetensors.SINGLE : "model-" + (shard + 1) + "-of-" + shards + ".safetensors";
            List<Tensor> own = all.subList(shard * all.size() / shards, (shard + 1) * all.size() / shards);
            own.forEach(tensor -> files.put(tensor.name, file));
            write(folder.resolve(file), own);
        }
        if (shards > 1) {
            Map<String, Object> index = Map.of("metadata", Map.of(), "weight_map", files);
            Files.writeString(folder.resolve(Safetensors.INDEX), new Gson().toJson(index));
        }
    }

    private Map<String, Object> settings() {
        Map<String, Object> settings = new LinkedHashMap<>(Map.of(
                "model_type", "llama",
                "hidden_size", config.width(),
                "intermediate_size", config.hidden(),
                "num_hidden_layers", config.layers(),
                "num_attention_heads", config.heads(),
                "num_key_value_heads", config.keyHeads(),
                "head_dim", config.headSize(),
                "vocab_size", config.vocabulary(),
                "max_position_embeddings", config.context(),
                "rms_norm_eps", config.epsilon()));
        settings.putAll(Map.of("rope_theta", config.theta(), "tie_word_embeddings", config.isTied()));
        settings.put("eos_token_id", 0);
        Config.Stretch stretch = config.stretch();
        if (stretch != null) {
            settings.put("rope_scaling", Map.of(
                    "rope_type", "llama3",
                    "factor", stretch.factor(),
                    "low_freq_factor", stretch.low(),
                    "high_freq_factor", stretch.high(),
                    "original_max_position_embeddings", (int) stretch.context()));
        }
        return settings;
    }

    private List<Tensor> tensors() {
        int width = config.width();
        int queryWidth = config.heads() * config.headSize();
        List<Tensor> all = new ArrayList<>();
        add(all, "model.embed_tokens", config.vocabulary(), width);
        for (int layer = 0; layer < config.layers(); layer++) {
            String prefix = "model.layers." + layer + ".";
            add(all, prefix + "input_layernorm", width);
            add(all, prefix + "self_attn.q_proj", queryWidth, width);
            add(all, prefix + "self_attn.k_proj", config.keyWidth(), width);
            add(all, prefix + "self_attn.v_proj", config.keyWidth(), width);
            add(all, prefix + "self_attn.o_proj", width, queryWidth);
            add(all, prefix + "post_attention_layernorm", width);
            add(all, prefix + "mlp.gate_proj", config.hidden(), width);
            add(all, prefix + "mlp.up_proj", config.hidden(), width);
            add(all, prefix + "mlp.down_proj", width, config.hidden());
        }
        add(all, "model.norm", width);
        if (!config.isTied()) {
            add(all, "lm_head", config.vocabulary(), width);
        }
        return all;
    }

    private static void add(List<Tensor> all, String name, Integer... shape) {
        all.add(new Tensor(name + ".weight", List.of(shape)));
    }

    private void write(Path file, List<Tensor> tensors) throws IOException {
        Map<String, Object> header = new LinkedHashMap<>();
        long end = 0;
        for (Tensor tensor : tensors) {
            List<Long> offsets = List.of(end, end + bytes(tensor));
            header.put(tensor.name, Map.of("dtype", type, "shape", tensor.shape, "data_offsets", offsets));
            end += bytes(tensor);
        }
        String json = new Gson().toJson(header);
        byte[] text = (json + " ".repeat(-json.length() & 7)).getBytes(StandardCharsets.UTF_8);
        try (FileChannel channel = FileChannel.open(
                file, StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            map(channel, Long.BYTES + text.length).putLong(text.length).put(text);
            for (Tensor tensor : tensors) {
                fill(map(channel, bytes(tensor)), tensor);
            }
        }
    }

    /** Lengthens the file. */
    private static ByteBuffer map(FileChannel channel, int bytes) throws IOException {
        return channel.map(FileChannel.MapMode.READ_WRITE, channel.size(), bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private int bytes(Tensor tensor) {
        return Math.multiplyExact(tensor.rows() * tensor.columns(), type.equals("F32") ? Float.BYTES : Short.BYTES);
    }

    /** A product keeps the variance of its input, and a gain is near 1. */
    private void fill(ByteBuffer out, Tensor tensor) {
        int columns = tensor.columns();
        double mean = tensor.shape.size() == 1 ? 1 : 0;
        double spread = Math.sqrt(3.0 / columns);
        IntStream.range(0, tensor.rows()).parallel().forEach(row -> {
            SplittableRandom random = new SplittableRandom((long) tensor.name.hashCode() << 32 | row);
            for (int at = row * columns; at < (row + 1) * columns; at++) {
                float value = (float) (mean + random.nextDouble(-spread, spread));
                switch (type) {
                    case "F32" -> out.putFloat(4 * at, value);
                    case "F16" -> out.putShort(2 * at, SmallFloats.toFP16(value));
                    default -> out.putShort(2 * at, SmallFloats.toBF16(value));
                }
            }
        });
    }
}
