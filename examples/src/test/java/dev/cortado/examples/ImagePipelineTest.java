package dev.cortado.examples;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cortado.GpuStats;
import dev.cortado.testing.TestDevice;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImagePipelineTest {
    private static final int WIDTH = 67;
    private static final int HEIGHT = 45;

    @Test
    void writesTheJvmsPixelsWithOneUploadAndOneDownload(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("edges.png");
        BufferedImage input = ImagePipeline.sample(WIDTH, HEIGHT);
        GpuStats stats = ImagePipeline.outline(TestDevice.get(), input, file);

        float[] grey = ImagePipeline.blur(pixels(input), WIDTH, HEIGHT);
        int[] expected = ImagePipeline.ink(ImagePipeline.gradient(grey, WIDTH, HEIGHT));
        assertEquals(2, Arrays.stream(expected).distinct().count(), "the picture has both ink and paper");
        assertArrayEquals(expected, pixels(ImageIO.read(file.toFile())));
        assertEquals(3, stats.kernelLaunches());
        assertEquals(4L * WIDTH * HEIGHT, stats.bytesToDevice());
        assertEquals(4L * WIDTH * HEIGHT, stats.bytesToHost());
    }

    private static int[] pixels(BufferedImage image) {
        return Arrays.stream(image.getRGB(0, 0, WIDTH, HEIGHT, null, 0, WIDTH)).map(argb -> argb & 0xffffff).toArray();
    }
}
