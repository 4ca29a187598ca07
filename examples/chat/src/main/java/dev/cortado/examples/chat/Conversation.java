package dev.cortado.examples.chat;

import ai.djl.huggingface.tokenizers.HuggingFaceTokenizer;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.hubspot.jinjava.Jinjava;
import com.hubspot.jinjava.JinjavaConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Turns messages into a model's tokens by its own chat template, and its tokens into a reply. */
final class Conversation {
    /** For a model that was not trained to chat, which then continues the text. */
    private static final String PLAIN = "{{ bos_token }}{% for it in messages %}{{ it.content }}{% endfor %}";

    private final HuggingFaceTokenizer tokenizer;
    private final String template;
    private final Set<Integer> endings = new HashSet<>();
    private final List<Map<String, String>> messages = new ArrayList<>();
    private final Map<String, Object> variables = new HashMap<>();

    /** How long the model took over the prompt, and over each token after the first. */
    record Timing(int promptTokens, double promptSeconds, int tokens, double seconds) {}

    Conversation(Path folder) {
        tokenizer = tokenizer(folder.resolve("tokenizer.json"));
        variables.putAll(Map.of("messages", messages, "add_generation_prompt", true));
        Path ownFile = folder.resolve("chat_template.jinja");
        String inSettings = Json.read(folder.resolve("tokenizer_config.json"), json -> {
            List.of("bos_token", "eos_token").forEach(key -> variables.put(key, specialToken(json, key)));
            return Json.has(json, "chat_template") ? json.get("chat_template").getAsString() : PLAIN;
        });
        try {
            template = Files.exists(ownFile) ? Files.readString(ownFile) : inSettings;
        } catch (IOException e) {
            throw Json.unreadable(ownFile, e);
        }
        endings.addAll(Json.read(folder.resolve("config.json"), json -> {
            JsonElement ids = Json.member(json, "eos_token_id");
            return (ids.isJsonArray() ? ids.getAsJsonArray().asList() : List.of(ids))
                    .stream().map(JsonElement::getAsInt).toList();
        }));
    }

    private static HuggingFaceTokenizer tokenizer(Path file) {
        // Otherwise the library reports its use, and on a GPU host downloads a CUDA build of itself.
        System.setProperty("ai.djl.offline", "true");
        System.setProperty("OPT_OUT_TRACKING", "true");
        System.setProperty("RUST_FLAVOR", "cpu");
        try {
            return HuggingFaceTokenizer.newInstance(file, Map.of("addSpecialTokens", "false", "truncation", "false"));
        } catch (IOException e) {
            throw Json.unreadable(file, e);
        } catch (RuntimeException e) {
            throw new BadModel(file + " is damaged: " + e.getMessage(), e);
        }
    }

    private static String specialToken(JsonObject json, String key) {
        if (!Json.has(json, key)) {
            return "";
        }
        JsonElement token = json.get(key);
        return (token.isJsonObject() ? Json.member(token.getAsJsonObject(), "content") : token).getAsString();
    }

    /** Adds the user's message, and returns the tokens of the whole conversation. */
    int[] say(String text) {
        messages.add(Map.of("role", "user", "content", text));
        JinjavaConfig settings = JinjavaConfig.newBuilder()
                .withTrimBlocks(true)
                .withLstripBlocks(true)
                .withNestedInterpretationEnabled(false)
                .build();
        String prompt;
        try {
            prompt = new Jinjava(settings).render(template, variables);
        } catch (RuntimeException e) {
            throw new BadModel("the model's chat template cannot be used: " + e.getMessage(), e);
        }
        return Arrays.stream(tokenizer.encode(prompt).getIds()).mapToInt(Math::toIntExact).toArray();
    }

    /** Answers a message with at most {@code limit} tokens, and gives {@code out} the text as it comes. */
    Timing reply(String message, Decoder decoder, int limit, Consumer<String> out) {
        int[] prompt = say(message);
        long start = System.nanoTime();
        int token = decoder.after(prompt);
        double promptSeconds = (System.nanoTime() - start) / 1e9;
        double seconds = 0;
        long[] tokens = {};
        String shown = "";
        while (!endings.contains(token) && tokens.length < limit && decoder.room() > 0) {
            tokens = Arrays.copyOf(tokens, tokens.length + 1);
            tokens[tokens.length - 1] = token;
            // A token may end in the middle of a character.
            String text = tokenizer.decode(tokens, true);
            if (!text.endsWith("\ufffd") && text.startsWith(shown)) {
                out.accept(text.substring(shown.length()));
                shown = text;
            }
            start = System.nanoTime();
            token = decoder.after(token);
            seconds += (System.nanoTime() - start) / 1e9;
        }
        messages.add(Map.of("role", "assistant", "content", shown));
        return new Timing(prompt.length, promptSeconds, tokens.length, seconds);
    }
}
