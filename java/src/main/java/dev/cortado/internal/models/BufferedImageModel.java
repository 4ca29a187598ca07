package dev.cortado.internal.models;

import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.ComponentSampleModel;
import java.awt.image.DataBuffer;
import java.awt.image.DataBufferByte;
import java.awt.image.DataBufferInt;
import java.awt.image.Raster;
import java.awt.image.SinglePixelPackedSampleModel;
import org.jspecify.annotations.Nullable;

/**
 * The pixels of the image types that hold sRGB a byte to a channel, as one subscript into their array. The JDK's own
 * code serves the other types. This class is loaded only for work that uses {@code java.desktop}.
 */
final class BufferedImageModel {
    private BufferedImageModel() {}

    public static int getRGB(BufferedImage image, int x, int y) {
        int type = plainType(image);
        if (type == BufferedImage.TYPE_CUSTOM) {
            return image.getRGB(x, y);
        }
        int at = index(image, x, y, "getDataElements(IIL");
        if (image.getRaster().getDataBuffer() instanceof DataBufferInt ints) {
            int pixel = data(ints)[at];
            int inOrder = type == BufferedImage.TYPE_INT_BGR ? Integer.reverseBytes(pixel) >>> 8 : pixel;
            return type == BufferedImage.TYPE_INT_ARGB ? pixel : 0xff000000 | inOrder;
        }
        byte[] bytes = data((DataBufferByte) image.getRaster().getDataBuffer());
        boolean hasAlpha = type == BufferedImage.TYPE_4BYTE_ABGR;
        int blue = hasAlpha ? at + 1 : at;
        int colour = (bytes[blue] & 255) | (bytes[blue + 1] & 255) << 8 | (bytes[blue + 2] & 255) << 16;
        return (hasAlpha ? bytes[at] << 24 : 0xff000000) | colour;
    }

    public static void setRGB(BufferedImage image, int x, int y, int argb) {
        int type = plainType(image);
        if (type == BufferedImage.TYPE_CUSTOM) {
            image.setRGB(x, y, argb);
            return;
        }
        int at = index(image, x, y, "setDataElements(IILjava/lang/Object;");
        DataBuffer buffer = image.getRaster().getDataBuffer();
        if (buffer instanceof DataBufferInt ints) {
            int opaque = type == BufferedImage.TYPE_INT_BGR ? Integer.reverseBytes(argb << 8) : argb & 0xffffff;
            data(ints)[at] = type == BufferedImage.TYPE_INT_ARGB ? argb : opaque;
        } else {
            byte[] bytes = data((DataBufferByte) buffer);
            if (type == BufferedImage.TYPE_4BYTE_ABGR) {
                bytes[at++] = (byte) (argb >> 24);
            }
            bytes[at] = (byte) argb;
            bytes[at + 1] = (byte) (argb >> 8);
            bytes[at + 2] = (byte) (argb >> 16);
        }
        markDirty(theTrackable(buffer));
    }

    public static int[] getRGB(
            BufferedImage image, int left, int top, int width, int height, int @Nullable [] into, int from, int stride) {
        int[] pixels = into == null ? new int[from + height * stride] : into;
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                pixels[from + y * stride + x] = getRGB(image, left + x, top + y);
            }
        }
        return pixels;
    }

    public static void setRGB(
            BufferedImage image, int left, int top, int width, int height, int[] pixels, int from, int stride) {
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                setRGB(image, left + x, top + y, pixels[from + y * stride + x]);
            }
        }
    }

    /** Returns the image's type if it is one of the five, and its colour model is as that type says. */
    private static int plainType(BufferedImage image) {
        int type = Translation.constant(imageType(image));
        ColorModel colours = image.getColorModel();
        boolean isKnown = type == BufferedImage.TYPE_INT_RGB
                || type == BufferedImage.TYPE_INT_ARGB
                || type == BufferedImage.TYPE_INT_BGR
                || type == BufferedImage.TYPE_3BYTE_BGR
                || type == BufferedImage.TYPE_4BYTE_ABGR;
        boolean isPlain = isKnown
                && Translation.constant(isSrgb(colours))
                && !Translation.constant(colours.isAlphaPremultiplied());
        return isPlain ? type : BufferedImage.TYPE_CUSTOM;
    }

    private static int index(BufferedImage image, int x, int y, String checker) {
        Raster raster = image.getRaster();
        requireWithin(x, raster.getWidth(), raster, checker);
        requireWithin(y, raster.getHeight(), raster, checker);
        int column = x - raster.getSampleModelTranslateX();
        int row = y - raster.getSampleModelTranslateY();
        int start = raster.getDataBuffer().getOffset();
        if (raster.getSampleModel() instanceof ComponentSampleModel samples) {
            return start + row * samples.getScanlineStride() + column * Translation.constant(samples.getPixelStride());
        }
        return start + row * ((SinglePixelPackedSampleModel) raster.getSampleModel()).getScanlineStride() + column;
    }

    private static void requireWithin(int coordinate, int size, Raster raster, String checker) {
        if (coordinate < 0) {
            throw Translation.thrownBy(raster, checker, outside());
        }
        if (coordinate >= size) {
            throw Translation.thrownBy(raster, checker, outside());
        }
    }

    private static RuntimeException outside() {
        return new ArrayIndexOutOfBoundsException("Coordinate out of bounds!");
    }

    private static native int imageType(BufferedImage image);

    private static native boolean isSrgb(ColorModel colours);

    private static native int[] data(DataBufferInt buffer);

    private static native byte[] data(DataBufferByte buffer);

    private static native Object theTrackable(DataBuffer buffer);

    private static native void markDirty(Object trackable);
}
