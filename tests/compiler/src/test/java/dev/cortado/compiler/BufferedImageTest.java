package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.cortado.testing.DeviceTest;
import java.awt.image.BufferedImage;
import java.awt.image.DataBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The pixels of images, which here are parts of larger ones. */
class BufferedImageTest extends DeviceTest {
    private final int[] colours = in.ints(50 * 40);

    @ParameterizedTest
    @ValueSource(ints = {
        BufferedImage.TYPE_INT_RGB, BufferedImage.TYPE_INT_ARGB, BufferedImage.TYPE_INT_BGR,
        BufferedImage.TYPE_3BYTE_BGR, BufferedImage.TYPE_4BYTE_ABGR, BufferedImage.TYPE_BYTE_GRAY
    })
    void pixelsAreReadAndWrittenAsByTheJdk(int type) {
        BufferedImage onJvm = image(type);
        BufferedImage onDevice = image(type);
        BufferedImage part = onDevice.getSubimage(3, 4, 40, 30);
        assertArrayEquals(mix(onJvm.getSubimage(3, 4, 40, 30)), gpu.submit(() -> mix(part)).get());
        assertArrayEquals(samples(onJvm), samples(onDevice));
        assertArrayEquals(pixels(onJvm), pixels(onDevice));
    }

    @Test
    void aCoordinateOutsideTheImageThrows() {
        BufferedImage image = image(BufferedImage.TYPE_3BYTE_BGR);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> ints(N, i -> image.getRGB(i, 0)));
    }

    private int[] mix(BufferedImage image) {
        for (int y = 0; y < image.getHeight(); y++) {
            for (int x = 0; x < image.getWidth(); x++) image.setRGB(x, y, image.getRGB(x, y) ^ colours[40 * y + x]);
        }
        return pixels(image);
    }

    private BufferedImage image(int type) {
        BufferedImage image = new BufferedImage(50, 40, type);
        image.setRGB(0, 0, 50, 40, colours, 0, 50);
        return image;
    }

    private static int[] pixels(BufferedImage image) {
        return image.getRGB(0, 0, image.getWidth(), image.getHeight(), null, 0, image.getWidth());
    }

    private static int[] samples(BufferedImage image) {
        DataBuffer buffer = image.getRaster().getDataBuffer();
        return ints(buffer.getSize(), buffer::getElem);
    }
}
