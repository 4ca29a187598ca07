package dev.cortado.examples;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import javax.imageio.ImageIO;

/** Renders a picture on the JVM and on the device, compares every pixel, and writes it as a PNG. */
final class Pictures {
    private Pictures() {}

    /** {@code onJvm} says how the JVM runs the work. */
    static void draw(GpuDevice device, GpuSupplier<int[]> work, String onJvm, int width, Path file) throws IOException {
        int[] expected = timed(onJvm, work);
        int[] pixels;
        try (GpuExecutor gpu = GpuExecutor.open(device)) {
            timed("device, first call (compiles)", () -> gpu.submit(work).get());
            pixels = timed("device, with the download", () -> gpu.submit(work).get());
        }
        if (!Arrays.equals(expected, pixels)) {
            throw new IllegalStateException("pixel " + Arrays.mismatch(expected, pixels) + " differs from the JVM's");
        }
        BufferedImage image = new BufferedImage(width, pixels.length / width, BufferedImage.TYPE_INT_RGB);
        image.getRaster().setDataElements(0, 0, width, image.getHeight(), pixels);
        Files.createDirectories(file.resolveSibling("."));
        ImageIO.write(image, "png", file.toFile());
        System.out.println("Every pixel equals the JVM's. Wrote " + file);
    }

    private static int[] timed(String label, GpuSupplier<int[]> work) {
        long start = System.nanoTime();
        int[] pixels = work.get();
        System.out.printf("  %-30s %9.1f ms%n", label, (System.nanoTime() - start) / 1e6);
        return pixels;
    }
}
