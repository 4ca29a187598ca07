package dev.cortado.examples;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MandelbrotTest {
    @Test
    void writesThePixelsThatTheJvmComputes(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("set.png");
        Mandelbrot.draw(TestDevice.get(), 67, 45, 40, file);
        int[] written = ImageIO.read(file.toFile()).getRGB(0, 0, 67, 45, null, 0, 67);
        assertArrayEquals(Mandelbrot.render(67, 45, 40), Arrays.stream(written).map(argb -> argb & 0xffffff).toArray());
    }
}
