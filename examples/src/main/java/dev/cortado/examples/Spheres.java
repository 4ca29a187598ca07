package dev.cortado.examples;

import dev.cortado.GpuDevice;
import java.io.IOException;
import java.nio.file.Path;

/** Submits {@link RayTracer} as it is, and compares the picture with that of its own parallel stream. */
public final class Spheres {
    private Spheres() {}

    /** Writes the picture to the file that the one optional argument names. */
    public static void main(String[] args) throws IOException {
        Path file = Path.of(args.length > 0 ? args[0] : "spheres.png").toAbsolutePath();
        if (ExampleDevice.isSimulator()) {
            System.out.println("No GPU in use: running on the simulator, which is slow, at a smaller size.");
            draw(GpuDevice.simulator(), RayTracer.scene(100), 128, 72, 2, file);
        } else {
            draw(ExampleDevice.get(), RayTracer.scene(480), 960, 540, 32, file);
        }
    }

    static void draw(GpuDevice device, RayTracer scene, int width, int height, int samples, Path file)
            throws IOException {
        System.out.printf("%s: %d x %d pixels, %d rays each%n", device.name(), width, height, samples);
        Pictures.draw(device, () -> scene.render(width, height, samples), "JVM, parallel stream", width, file);
    }
}
