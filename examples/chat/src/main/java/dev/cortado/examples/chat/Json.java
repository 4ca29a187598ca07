package dev.cortado.examples.chat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.Function;

/** Reads a model's JSON, such that whatever is wrong with it names its file. */
final class Json {
    private Json() {}

    static <T> T read(Path file, Function<JsonObject, T> reader) {
        try {
            return parse(Files.readString(file), file, reader);
        } catch (IOException e) {
            throw unreadable(file, e);
        }
    }

    static <T> T parse(String text, Path file, Function<JsonObject, T> reader) {
        try {
            return reader.apply(JsonParser.parseString(text).getAsJsonObject());
        } catch (BadModel e) {
            throw e;
        } catch (RuntimeException e) {
            String cause = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
            throw new BadModel(file + " is damaged: " + cause, e);
        }
    }

    static BadModel unreadable(Path file, IOException cause) {
        return new BadModel(file + (cause instanceof NoSuchFileException ? " is missing" : ": " + cause), cause);
    }

    static boolean has(JsonObject json, String key) {
        return json.has(key) && !json.get(key).isJsonNull();
    }

    static JsonElement member(JsonObject json, String key) {
        if (!has(json, key)) {
            throw new IllegalArgumentException("it has no " + key);
        }
        return json.get(key);
    }
}
