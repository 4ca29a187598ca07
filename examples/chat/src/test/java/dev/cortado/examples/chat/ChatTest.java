package dev.cortado.examples.chat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.Gson;
import com.sun.net.httpserver.HttpServer;
import dev.cortado.GpuExecutor;
import dev.cortado.testing.TestDevice;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.StringReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChatTest {
    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
    private final PrintStream out = new PrintStream(printed, true, UTF_8);

    @TempDir
    Path folders;

    /** Its words are w0 to w95. */
    private Path withTokenizer() throws IOException {
        Path folder = Small.write(folders, "BF16", 3);
        Map<String, Integer> words = IntStream.range(0, 96).boxed().collect(Collectors.toMap(i -> "w" + i, i -> i));
        Files.writeString(folder.resolve("tokenizer.json"), new Gson().toJson(Map.of(
                "pre_tokenizer", Map.of("type", "WhitespaceSplit"),
                "model", Map.of("type", "WordLevel", "vocab", words, "unk_token", "w1"))));
        Files.writeString(folder.resolve("tokenizer_config.json"), new Gson().toJson(Map.of(
                "bos_token", Map.of("content", "w5"),
                "chat_template", "{{ bos_token }}{% for m in messages %}{{ ' ' + m['content'] }} w2{% endfor %}")));
        return folder;
    }

    @Test
    void aReplyIsStreamedWithItsSpeed() throws IOException {
        List<String> args = List.of(withTokenizer().toString(), "--jvm", "--tokens=4");
        Chat.run(args, new BufferedReader(new StringReader("w80 w17 w33\nw9\n")), out);
        String reply = Reference.of("small").steps().stream()
                .limit(4)
                .map(step -> "w" + step.token())
                .collect(Collectors.joining(" "));
        String text = printed.toString(UTF_8);
        assertTrue(text.contains("> " + reply + System.lineSeparator() + "[5 tokens of prompt"), text);
        assertTrue(text.contains("[12 tokens of prompt"), text);
    }

    @Test
    void badArgumentsAndADamagedTokenizerAreNamed() throws IOException {
        Path folder = withTokenizer();
        assertRefused("there is room for 1 to 3", folder.toString(), "--jvm", "--context=3");
        Files.writeString(folder.resolve("tokenizer.json"), "{");
        assertRefused("tokenizer.json", folder.toString());
        assertRefused("usage:", "--tokens=none");
        assertRefused("is neither a folder nor a model's name", "no such folder");
    }

    private void assertRefused(String part, String... args) {
        BufferedReader in = new BufferedReader(new StringReader("w1 w2 w3\n"));
        String message = assertThrows(BadModel.class, () -> Chat.run(List.of(args), in, out)).getMessage();
        assertTrue(message.contains(part), message);
    }

    @Test
    void aDownloadShowsProgressAndGoesOnAfterItWasCutOff() throws IOException {
        Path source = withTokenizer();
        AtomicBoolean cutsOff = new AtomicBoolean(true);
        HttpServer hub = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        hub.createContext("/some/model/resolve/main/", exchange -> {
            Path file = source.resolve(Path.of(exchange.getRequestURI().getPath()).getFileName());
            byte[] bytes = Files.exists(file) ? Files.readAllBytes(file) : new byte[1];
            boolean isCut = file.toString().contains("2-of-3") && cutsOff.getAndSet(false);
            exchange.sendResponseHeaders(Files.exists(file) ? 200 : 404, bytes.length);
            exchange.getResponseBody().write(bytes, 0, isCut ? 100 : bytes.length);
            exchange.getResponseBody().flush();
            exchange.getResponseBody().close();
        });
        hub.start();
        String endpoint = "http://127.0.0.1:" + hub.getAddress().getPort();
        try {
            String message =
                    assertThrows(BadModel.class, () -> Hub.fetch(endpoint, "some/model", folders, out)).getMessage();
            assertTrue(message.contains("could not fetch") && message.contains("2-of-3"), message);
            assertFalse(Files.exists(folders.resolve("some/model/model-2-of-3.safetensors")));
            assertThrows(BadModel.class, () -> Hub.fetch(endpoint, "other/model", folders, out));
            Hub.fetch(endpoint, "some/model", folders, out);
        } finally {
            hub.stop(0);
        }
        assertTrue(printed.toString(UTF_8).contains("model-3-of-3.safetensors: 0.0 of 0.0 MB"));
        assertEquals(Small.CONFIG, Loader.load(Hub.fetch(endpoint, "some/model", folders, out), false).config());
    }

    /** {@code -Dcortado.test.smolLm2=FOLDER} names a copy of SmolLM2-135M-Instruct. */
    @Test
    void theRealModelAgreesWithTransformers() {
        String folder = System.getProperty("cortado.test.smolLm2");
        assumeTrue(folder != null, "no copy of the model is named");
        Reference reference = Reference.of("smollm2");
        assertArrayEquals(reference.prompt(), new Conversation(Path.of(folder)).say("Why is the sky blue?"));
        Llama model = Loader.load(Path.of(folder), false);
        try (GpuExecutor gpu = TestDevice.isGpu() ? TestDevice.open() : null;
                Decoder decoder = new Decoder(model, 128, gpu)) {
            reference.check(decoder, reference.steps().size(), 1e-3);
        }
    }
}
