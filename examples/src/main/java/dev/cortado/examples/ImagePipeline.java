package dev.cortado.examples;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuStats;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.imageio.ImageIO;

/** Blurs a picture, finds its edges and inks them: three stages on the device, with one upload and one download. */
public final class ImagePipeline {
    private static final int INK = 0x3b2314;
    private static final int PAPER = 0xf6ecdc;
    private static final float EDGE_CUT = 48;

    private ImagePipeline() {}

    /** The brightness of each pixel, averaged with that of its neighbours. */
    static float[] blur(int[] pixels, int width, int height) {
        float[] grey = new float[width * height];
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                float sum = 0;
                for (int dy = -1; dy <= 1; dy++) {
                    for (int dx = -1; dx <= 1; dx++) {
                        sum += brightness(pixels[clamp(y + dy, height) * width + clamp(x + dx, width)]);
                    }
                }
                grey[y * width + x] = sum / 9;
            }
        }
        return grey;
    }

    /** How steeply the brightness changes at each pixel. */
    static float[] gradient(float[] grey, int width, int height) {
        float[] slopes = new float[width * height];
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                float across = grey[y * width + clamp(x + 1, width)] - grey[y * width + clamp(x - 1, width)];
                float down = grey[clamp(y + 1, height) * width + x] - grey[clamp(y - 1, height) * width + x];
                slopes[y * width + x] = (float) Math.sqrt(across * across + down * down);
            }
        }
        return slopes;
    }

    static int[] ink(float[] slopes) {
        int[] pixels = new int[slopes.length];
        for (int i = 0; i < pixels.length; i++) {
            pixels[i] = slopes[i] > EDGE_CUT ? INK : PAPER;
        }
        return pixels;
    }

    private static float brightness(int rgb) {
        return 0.299f * ((rgb >> 16) & 0xff) + 0.587f * ((rgb >> 8) & 0xff) + 0.114f * (rgb & 0xff);
    }

    private static int clamp(int position, int size) {
        return Math.max(0, Math.min(position, size - 1));
    }

    /** Writes to the file that the first argument names. The second names a picture; without it, one is drawn. */
    public static void main(String[] args) throws IOException {
        Path output = Path.of(args.length > 0 ? args[0] : "edges.png").toAbsolutePath();
        BufferedImage input = args.length > 1 ? ImageIO.read(Path.of(args[1]).toFile()) : sample(480, 360);
        if (input == null) {
            throw new IOException(args[1] + " is not a picture in a format that Java can read");
        }
        GpuDevice device = ExampleDevice.get();
        GpuStats stats = outline(device, input, output);
        System.out.printf("%s: %d x %d pixels of 4 bytes%n", device.name(), input.getWidth(), input.getHeight());
        System.out.printf("%d kernels, %d bytes up, %d bytes down. Wrote %s%n",
                stats.kernelLaunches(), stats.bytesToDevice(), stats.bytesToHost(), output);
    }

    static GpuStats outline(GpuDevice device, BufferedImage input, Path output) throws IOException {
        int width = input.getWidth();
        int height = input.getHeight();
        int[] pixels = input.getRGB(0, 0, width, height, null, 0, width);
        try (GpuExecutor gpu = GpuExecutor.open(device)) {
            int[] inked = gpu.submit(() -> blur(pixels, width, height))
                    .thenApplyGpu(grey -> gradient(grey, width, height))
                    .thenApplyGpu(ImagePipeline::ink)
                    .get();
            Files.createDirectories(output.resolveSibling("."));
            ImageIO.write(image(inked, width, height), "png", output.toFile());
            return gpu.stats();
        }
    }

    static BufferedImage sample(int width, int height) {
        return image(Mandelbrot.render(width, height, 100), width, height);
    }

    private static BufferedImage image(int[] pixels, int width, int height) {
        BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
        image.setRGB(0, 0, width, height, pixels, 0, width);
        return image;
    }
}
