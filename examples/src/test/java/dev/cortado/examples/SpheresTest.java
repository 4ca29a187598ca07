package dev.cortado.examples;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpheresTest {
    @Test
    void writesThePixelsThatTheJvmComputes(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("spheres.png");
        RayTracer scene = RayTracer.scene(70);
        Spheres.draw(TestDevice.get(), scene, 41, 27, 2, file);
        int[] written = ImageIO.read(file.toFile()).getRGB(0, 0, 41, 27, null, 0, 41);
        assertArrayEquals(scene.render(41, 27, 2), Arrays.stream(written).map(argb -> argb & 0xffffff).toArray());
    }
}
