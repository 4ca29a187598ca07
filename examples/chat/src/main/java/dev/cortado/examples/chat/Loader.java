package dev.cortado.examples.chat;

import java.nio.file.Path;
import java.util.stream.IntStream;

/** Makes a model of a Hugging Face folder. The matrices stay in their mapped files, unless they are quantised. */
public final class Loader {
    private final Config config;
    private final Safetensors tensors;
    private final boolean quantises;

    private Loader(Path folder, boolean quantises) {
        config = Config.read(folder.resolve("config.json"));
        tensors = new Safetensors(folder);
        this.quantises = quantises;
    }

    /** With {@code quantises}, each matrix is rounded to {@link Matrix.Blocks}. */
    public static Llama load(Path folder, boolean quantises) {
        return new Loader(folder, quantises).model();
    }

    private Llama model() {
        Matrix embedding = matrix("model.embed_tokens", config.vocabulary(), config.width());
        return new Llama(
                config,
                embedding,
                IntStream.range(0, config.layers()).mapToObj(this::layer).toArray(Llama.Layer[]::new),
                gain("model.norm"),
                config.isTied() ? embedding : matrix("lm_head", config.vocabulary(), config.width()));
    }

    private Llama.Layer layer(int index) {
        String prefix = "model.layers." + index + ".";
        int width = config.width();
        int queryWidth = config.heads() * config.headSize();
        return new Llama.Layer(
                gain(prefix + "input_layernorm"),
                matrix(prefix + "self_attn.q_proj", queryWidth, width),
                matrix(prefix + "self_attn.k_proj", config.keyWidth(), width),
                matrix(prefix + "self_attn.v_proj", config.keyWidth(), width),
                matrix(prefix + "self_attn.o_proj", width, queryWidth),
                gain(prefix + "post_attention_layernorm"),
                matrix(prefix + "mlp.gate_proj", config.hidden(), width),
                matrix(prefix + "mlp.up_proj", config.hidden(), width),
                matrix(prefix + "mlp.down_proj", width, config.hidden()));
    }

    private Matrix matrix(String name, int rows, int columns) {
        Matrix stored = tensors.map(name + ".weight", rows, columns);
        if (quantises && columns % Matrix.Blocks.SIZE != 0) {
            throw new BadModel(name + " cannot be quantised: its " + columns + " columns are no multiple of 32");
        }
        return quantises ? Matrix.Blocks.of(stored, rows * columns) : stored;
    }

    private float[] gain(String name) {
        Matrix stored = tensors.map(name + ".weight", config.width());
        float[] gain = new float[config.width()];
        for (int i = 0; i < gain.length; i++) {
            gain[i] = stored.get(i);
        }
        return gain;
    }
}
