package dev.cortado.internal.models;

import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.Raster;
import java.awt.image.SinglePixelPackedSampleModel;
import java.awt.image.WritableRaster;
import org.jspecify.annotations.Nullable;

/**
 * The pixels of the image types that have a byte to a channel, as one subscript into their array. The JDK's own
 * code serves the other types. This class is loaded only for work that uses {@code java.desktop}.
 */
final class BufferedImageModel {
    private BufferedImageModel() {}

    public static int getRGB(BufferedImage image, int x, int y) {
        int type = plainType(image);
        if (type == BufferedImage.TYPE_CUSTOM) {
            return image.getRGB(x, y);
        }
        Raster raster = image.getRaster();
        int at = index(raster, x, y, "getDataElements(IIL");
        if (data(raster) instanceof int[] ints) {
            int inOrder = type == BufferedImage.TYPE_INT_BGR ? Integer.reverseBytes(ints[at]) >>> 8 : ints[at];
            return type == BufferedImage.TYPE_INT_ARGB ? inOrder : 0xff000000 | inOrder;
        }
        byte[] bytes = (byte[]) data(raster);
        if (type == BufferedImage.TYPE_BYTE_GRAY) {
            return Greys.toRgb(bytes[at]);
        }
        int colour = (bytes[at - 2] & 255) | (bytes[at - 1] & 255) << 8 | (bytes[at] & 255) << 16;
        return (type == BufferedImage.TYPE_4BYTE_ABGR ? bytes[at - 3] << 24 : 0xff000000) | colour;
    }

    public static void setRGB(BufferedImage image, int x, int y, int argb) {
        int type = plainType(image);
        WritableRaster raster = image.getRaster();
        if (type == BufferedImage.TYPE_CUSTOM) {
            raster.setDataElements(x, y, image.getColorModel().getDataElements(argb, null));
            return;
        }
        int at = index(raster, x, y, "setDataElements(IILjava/lang/Object;");
        if (data(raster) instanceof int[] ints) {
            int opaque = type == BufferedImage.TYPE_INT_BGR ? Integer.reverseBytes(argb << 8) : argb & 0xffffff;
            ints[at] = type == BufferedImage.TYPE_INT_ARGB ? argb : opaque;
        } else if (type == BufferedImage.TYPE_BYTE_GRAY) {
            ((byte[]) data(raster))[at] = Greys.fromRgb(argb);
        } else {
            byte[] bytes = (byte[]) data(raster);
            if (type == BufferedImage.TYPE_4BYTE_ABGR) {
                bytes[at - 3] = (byte) (argb >> 24);
            }
            bytes[at - 2] = (byte) argb;
            bytes[at - 1] = (byte) (argb >> 8);
            bytes[at] = (byte) (argb >> 16);
        }
        markDirty(raster);
    }

    public static int[] getRGB(
            BufferedImage image, int left, int top, int width, int height, int @Nullable [] into, int from,
            int stride) {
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

    /** Returns the image's type if it is one of the six, and its colour model is as that type says. */
    private static int plainType(BufferedImage image) {
        int type = Translation.constant(imageType(image));
        ColorModel colours = image.getColorModel();
        if (type == BufferedImage.TYPE_BYTE_GRAY && Translation.constant(colours.getPixelSize()) == Byte.SIZE) {
            return type;
        }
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

    /** Returns where a pixel is, or its red byte. {@code checker} is the raster's method that tests the coordinates. */
    private static int index(Raster raster, int x, int y, String checker) {
        requireWithin(x, raster.getWidth(), raster, checker);
        requireWithin(y, raster.getHeight(), raster, checker);
        if (raster.getSampleModel() instanceof SinglePixelPackedSampleModel packed) {
            int row = y - raster.getSampleModelTranslateY();
            int column = x - raster.getSampleModelTranslateX();
            return raster.getDataBuffer().getOffset() + row * packed.getScanlineStride() + column;
        }
        return bandOffset(raster) + y * scanlineStride(raster) + x * Translation.constant(pixelStride(raster));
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

    private static native Object data(Object raster);

    private static native int bandOffset(Object raster);

    private static native int scanlineStride(Object raster);

    private static native int pixelStride(Object raster);

    private static native void markDirty(Object raster);
}
