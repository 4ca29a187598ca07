package dev.cortado.examples;

import dev.cortado.GpuDevice;
import java.io.IOException;
import java.nio.file.Path;

/** Renders the Mandelbrot set from one plain Java method, on the JVM and on the device, and compares every pixel. */
public final class Mandelbrot {
    private Mandelbrot() {}

    /** The kernel: ordinary Java that knows nothing of the GPU. */
    static int[] render(int width, int height, int limit) {
        int[] pixels = new int[width * height];
        double scale = 3.2 / width;
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                int steps = escapeTime((x - width * 0.7) * scale, (y - height * 0.5) * scale, limit);
                pixels[y * width + x] = steps == limit ? 0 : colour(steps);
            }
        }
        return pixels;
    }

    private static int escapeTime(double re, double im, int limit) {
        double x = 0;
        double y = 0;
        int steps = 0;
        while (steps < limit && x * x + y * y <= 4) {
            double nextX = x * x - y * y + re;
            y = 2 * x * y + im;
            x = nextX;
            steps++;
        }
        return steps;
    }

    /** From espresso through crema to milk. */
    private static int colour(int steps) {
        double t = steps / (steps + 14.0);
        return ((int) (255 * Math.sqrt(t)) << 16) | ((int) (250 * t) << 8) | (int) (240 * t * t);
    }

    /** Writes the picture to the file that the one optional argument names. */
    public static void main(String[] args) throws IOException {
        Path file = Path.of(args.length > 0 ? args[0] : "mandelbrot.png").toAbsolutePath();
        if (ExampleDevice.isSimulator()) {
            System.out.println("No GPU in use: running on the simulator, which is slow, at a smaller size.");
            draw(GpuDevice.simulator(), 480, 360, 100, file);
        } else {
            draw(ExampleDevice.get(), 3200, 2400, 1000, file);
        }
    }

    static void draw(GpuDevice device, int width, int height, int limit, Path file) throws IOException {
        System.out.printf("%s: %d x %d pixels, up to %d steps each%n", device.name(), width, height, limit);
        Pictures.draw(device, () -> render(width, height, limit), "JVM, one thread", width, file);
    }
}
