package dev.cortado.examples.chat;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoaderTest {
    private static final String SHARD = "model-1-of-2.safetensors";

    private Path folder;

    @BeforeEach
    void writeModel(@TempDir Path parent) throws IOException {
        folder = Small.write(parent, "F16", 2);
    }

    private void assertRefused(String part) {
        String message = assertThrows(BadModel.class, () -> Loader.load(folder, false)).getMessage();
        assertTrue(message.contains(part), message);
    }

    @Test
    void theConfigurationIsReadBack() {
        assertEquals(Small.CONFIG, Loader.load(folder, false).config());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            config.json | "llama"                | "gpt2"                     | the architecture is gpt2
            config.json | "llama3"               | "yarn"                     | the rope scaling "yarn" is not supported
            config.json | "head_dim"             | "mlp_bias":true,"head_dim" | mlp_bias is true
            config.json | "vocab_size"           | "words"                    | is damaged: it has no vocab_size
            config.json | "hidden_size":32       | "hidden_size":0            | is damaged: hidden_size is 0
            config.json | "hidden_size":32       | "hidden_size":[            | config.json is damaged
            config.json | "vocab_size":96        | "vocab_size":97            | where config.json implies [97, 32]
            config.json | "num_hidden_layers":2  | "num_hidden_layers":3      | has no tensor model.layers.2.
            model.safetensors.index.json | model-1 | ../model-1               | not all plain file names
            model-1-of-2.safetensors     | "F16"   | "I16"                    | is of type I16
            model-1-of-2.safetensors     | "F16"   | "F32"                    | bytes, where it needs
            model-1-of-2.safetensors     | "shape" | "shapf"                  | is damaged: it has no shape
            """)
    void whatIsWrongIsNamed(String name, String text, String replacement, String message) throws IOException {
        Path file = folder.resolve(name);
        String contents = Files.readString(file, StandardCharsets.ISO_8859_1);
        Files.writeString(file, contents.replace(text, replacement), StandardCharsets.ISO_8859_1);
        assertRefused(message);
    }

    @Test
    void aShortOrMissingFileIsNamed() throws IOException {
        byte[] whole = Files.readAllBytes(folder.resolve(SHARD));
        Files.write(folder.resolve(SHARD), Arrays.copyOf(whole, whole.length - 1));
        assertRefused("lies past the end of the file");
        for (int length : new int[] {100, 3}) {
            Files.write(folder.resolve(SHARD), Arrays.copyOf(whole, length));
            assertRefused(SHARD + " is damaged: it does not start with a header");
        }
        Files.delete(folder.resolve(SHARD));
        assertRefused(SHARD + " is missing");
    }
}
