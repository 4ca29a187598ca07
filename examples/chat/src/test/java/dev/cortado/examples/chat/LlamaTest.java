package dev.cortado.examples.chat;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuExecutor;
import dev.cortado.testing.DeviceTest;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LlamaTest extends DeviceTest {
    private static final int[] PROMPT = {5, 80, 17, 33, 2};

    @TempDir
    Path folders;

    @Test
    void theJvmAndTheDeviceAgreeWithTransformers() throws IOException {
        Llama model = Loader.load(Small.write(folders, "BF16", 3), false);
        Reference reference = Reference.of("small");
        reference.check(new Decoder(model, 32, null), reference.steps().size(), 1e-4);
        try (GpuExecutor fast = settings().fastMath(true).open(); Decoder decoder = new Decoder(model, 32, fast)) {
            reference.check(decoder, 3, 1e-3);
            assertTrue(fast.stats().kernelLaunches() > 0);
        }
    }

    /** Only {@code Math.exp} may differ, in the last bit of a double. */
    @ParameterizedTest
    @CsvSource({"F16, false", "F32, true"})
    void theDeviceGivesTheJvmsLogitsAndMovesNoArrayForAToken(String type, boolean quantises) throws IOException {
        Llama model = Loader.load(Small.write(folders, type, 1), quantises);
        Decoder onJvm = new Decoder(model, 16, null);
        try (Decoder decoder = new Decoder(model, 16, gpu)) {
            int token = onJvm.after(PROMPT);
            assertEquals(token, decoder.after(PROMPT));
            long launches = gpu.stats().kernelLaunches();
            long bytes = gpu.stats().bytesToDevice();
            assertEquals(onJvm.after(token), decoder.after(token));
            assertEquals(bytes, gpu.stats().bytesToDevice());
            assertTrue(gpu.stats().kernelLaunches() > launches);
            assertArrayEquals(onJvm.logits(), decoder.logits(), 1e-6f);
        }
    }

    @Test
    void quantisingChangesTheLogitsOnlyALittle() throws IOException {
        Path folder = Small.write(folders, "F32", 1);
        Decoder whole = new Decoder(Loader.load(folder, false), 16, null);
        Decoder quantised = new Decoder(Loader.load(folder, true), 16, null);
        whole.after(PROMPT);
        quantised.after(PROMPT);
        assertArrayEquals(whole.logits(), quantised.logits(), 0.1f);
    }

    @Test
    void aTextThatSharesItsStartWithTheLastGivesWhatItWouldAlone() throws IOException {
        Llama model = Loader.load(Small.write(folders, "F32", 1), false);
        Decoder used = new Decoder(model, 16, null);
        used.after(used.after(PROMPT));
        for (int[] text : new int[][] {{5, 80, 9, 9}, {5, 80, 9, 9}, {5}, {5, 1, 2}}) {
            Decoder fresh = new Decoder(model, 16, null);
            assertEquals(fresh.after(text), used.after(text));
            assertArrayEquals(fresh.logits(), used.logits());
        }
    }
}
