package dev.cortado.libraries;

import com.flowpowered.noise.module.combiner.Add;
import com.flowpowered.noise.module.modifier.ScaleBias;
import com.flowpowered.noise.module.source.Perlin;
import com.flowpowered.noise.module.source.RidgedMulti;
import com.flowpowered.noise.module.source.Voronoi;
import com.jhlabs.image.BoxBlurFilter;
import com.jhlabs.image.ConvolveFilter;
import com.jhlabs.image.GaussianFilter;
import com.jhlabs.image.GrayscaleFilter;
import com.jhlabs.image.HSBAdjustFilter;
import com.jhlabs.image.InvertFilter;
import com.jhlabs.image.PixelUtils;
import com.jhlabs.image.PosterizeFilter;
import dev.cortado.GpuException.Reason;
import java.awt.image.BufferedImage;
import java.awt.image.DataBufferInt;
import java.awt.image.Kernel;
import org.hsluv.HUSLColorConverter;
import org.junit.jupiter.api.Test;

/** JH Labs' filters, HSLuv and Flow Noise. */
class ImageTest extends LibraryTest {
    private static final int WIDTH = 24;
    private static final int HEIGHT = 16;

    private final int[] pixels = in.ints(WIDTH * HEIGHT);
    private final int[] out = new int[WIDTH * HEIGHT];

    private int[] filtered(RGBFilter filter) {
        for (int i = 0; i < pixels.length; i++) out[i] = filter.of(i % WIDTH, i / WIDTH, pixels[i]);
        return out;
    }

    interface RGBFilter {
        int of(int x, int y, int rgb);
    }

    @Test
    void greyscale() {
        GrayscaleFilter filter = new GrayscaleFilter();
        same(() -> filtered(filter::filterRGB));
    }

    @Test
    void hueAndSaturationAreRefusedForTheirScratchArray() {
        HSBAdjustFilter filter = new HSBAdjustFilter(0.1f, 0.2f, -0.1f);
        refused(Reason.UNCOUNTED_LOOP, () -> filtered(filter::filterRGB));
    }

    @Test
    void posterise() {
        PosterizeFilter filter = new PosterizeFilter();
        same(() -> filtered(filter::filterRGB));
    }

    @Test
    void blendModes() {
        int mode = in.opaque(PixelUtils.OVERLAY);
        same(() -> filtered((x, y, rgb) -> PixelUtils.combinePixels(rgb, 0x80336699, mode)));
    }

    @Test
    void convolution() {
        Kernel kernel = new Kernel(3, 3, in.floats(9));
        sameEffect(() -> ConvolveFilter.convolve(kernel, pixels, out, WIDTH, HEIGHT, true, ConvolveFilter.CLAMP_EDGES));
    }

    @Test
    void gaussianBlur() {
        Kernel kernel = GaussianFilter.makeKernel(3);
        sameEffect(() -> GaussianFilter.convolveAndTranspose(
                kernel, pixels, out, WIDTH, HEIGHT, true, true, false, ConvolveFilter.WRAP_EDGES));
    }

    @Test
    void boxBlur() {
        sameEffect(() -> BoxBlurFilter.blur(pixels, out, WIDTH, HEIGHT, 2));
    }

    @Test
    void aFilterOfWholeImages() {
        BufferedImage image = new BufferedImage(WIDTH, HEIGHT, BufferedImage.TYPE_INT_ARGB);
        image.setRGB(0, 0, WIDTH, HEIGHT, pixels, 0, WIDTH);
        BufferedImage inverse = new BufferedImage(WIDTH, HEIGHT, BufferedImage.TYPE_INT_ARGB);
        int[] result = ((DataBufferInt) inverse.getRaster().getDataBuffer()).getData();
        InvertFilter filter = new InvertFilter();
        same(() -> {
            filter.filter(image, inverse);
            return result;
        });
    }

    @Test
    void turbulence() {
        com.jhlabs.math.Noise.noise1(0);
        sameForEach((x, y) -> com.jhlabs.math.Noise.turbulence2((float) (9 * x), (float) (9 * y), 4));
    }

    @Test
    void toHsluv() {
        closeForEach(ROUNDING, (x, y) -> HUSLColorConverter.rgbToHsluv(new double[] {x, y, 0.5})[1]);
    }

    @Test
    void toLuv() {
        closeForEach(ROUNDING, (x, y) -> HUSLColorConverter.rgbToLch(new double[] {x, y, 0.5})[1]);
    }

    @Test
    void perlinNoise() {
        Perlin perlin = new Perlin();
        sameForEach((x, y) -> perlin.getValue(9 * x, 9 * y, 0.5));
    }

    @Test
    void aGraphOfNoiseModules() {
        ScaleBias scaled = new ScaleBias();
        scaled.setSourceModule(0, new RidgedMulti());
        Add sum = new Add();
        sum.setSourceModule(0, scaled);
        sum.setSourceModule(1, new Voronoi());
        sameForEach((x, y) -> sum.getValue(9 * x, 9 * y, 0.5));
    }
}
