package dev.cortado.libraries;

import boofcv.alg.filter.binary.ThresholdImageOps;
import boofcv.alg.filter.convolve.ConvolveImageNoBorder;
import boofcv.alg.filter.derivative.GradientSobel;
import boofcv.alg.misc.PixelMath;
import boofcv.concurrency.BoofConcurrency;
import boofcv.struct.convolve.Kernel2D_F32;
import boofcv.struct.image.GrayF32;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** BoofCV, with its own threads turned off. */
class BoofCvTest extends LibraryTest {
    @BeforeAll
    static void turnThreadsOff() {
        BoofConcurrency.USE_CONCURRENT = false;
    }

    private GrayF32 image() {
        GrayF32 image = new GrayF32(40, 30);
        image.data = in.floats(40 * 30);
        return image;
    }

    @Test
    void multiply() {
        GrayF32 a = image(), out = image();
        sameEffect(() -> PixelMath.multiply(a, 1.5f, out));
    }

    @Test
    void threshold() {
        GrayF32 a = image();
        same(() -> ThresholdImageOps.threshold(a, null, 0.5f, true).data);
    }

    @Test
    void convolve() {
        GrayF32 a = image(), out = image();
        var kernel = new Kernel2D_F32(3, in.floats(9));
        sameEffect(() -> ConvolveImageNoBorder.convolve(kernel, a, out));
    }

    @Test
    void sobel() {
        GrayF32 a = image(), dx = image(), dy = image();
        sameEffect(() -> GradientSobel.process(a, dx, dy, null));
    }
}
