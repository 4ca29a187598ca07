package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.testing.NeedsGpu;
import dev.cortado.testing.TestDevice;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@NeedsGpu
class MissingLibraryTest {
    private static final String PROPERTY = "cortado.cuda.path";

    @Test
    void itIsNamedWithWhereItWasSoughtAndTheExecutorGoesOn(@TempDir Path empty) {
        String usual = System.setProperty(PROPERTY, empty.toString());
        try (GpuExecutor gpu = TestDevice.open()) {
            float[] x = new float[8];
            GpuException failure = assertThrows(GpuException.class, gpu.launch(() -> Fft.forward(x, x, 4, 1))::get);
            assertEquals(GpuException.Kind.LIBRARY_MISSING, failure.getKind());
            assertTrue(failure.getMessage().startsWith("cuFFT"), failure::getMessage);
            assertTrue(failure.getMessage().contains(empty + "/libcufft.so"), failure::getMessage);
            assertEquals(8, gpu.submit(() -> x.length).get());
        } finally {
            System.getProperties().compute(PROPERTY, (key, value) -> usual);
        }
    }
}
