package dev.cortado.internal.models;

import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;

/** Converts between sRGB and the linear greys of {@code TYPE_BYTE_GRAY}, by tables that the JVM fills. */
final class Greys {
    private static final int[] COLOURS = new int[256];
    /** Each level of an sRGB channel, in linear light of 16 bits. */
    private static final float[] LINEAR = new float[256];

    static {
        ColorModel greys = new BufferedImage(1, 1, BufferedImage.TYPE_BYTE_GRAY).getColorModel();
        for (int level = 0; level < 256; level++) {
            COLOURS[level] = greys.getRGB(new byte[] {(byte) level});
            float encoded = level / 255f;
            float linear = encoded <= 0.04045f ? encoded / 12.92f : (float) Math.pow((encoded + 0.055f) / 1.055f, 2.4);
            LINEAR[level] = (float) Math.round(linear * 65535f);
        }
    }

    private Greys() {}

    static int toRgb(byte grey) {
        return COLOURS[grey & 255];
    }

    static byte fromRgb(int rgb) {
        float light = 0.2125f * LINEAR[(rgb >> 16) & 255] + 0.7154f * LINEAR[(rgb >> 8) & 255];
        return (byte) (int) ((light + 0.0721f * LINEAR[rgb & 255]) / 65535f * 255 + 0.5f);
    }
}
