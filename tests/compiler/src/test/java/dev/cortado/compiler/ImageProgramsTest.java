package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** Image processing, written as it would be for the JVM. */
class ImageProgramsTest extends DeviceTest {
    private final int width = in.opaque(38);
    private final int height = width - 12;
    private final int[] pixels = in.ints(width * height);

    @Test
    void histogramEqualisation() {
        same(() -> {
            int[] counts = new int[256];
            for (int pixel : pixels) counts[pixel & 255]++;
            int[] below = new int[256];
            below[0] = counts[0];
            for (int level = 1; level < 256; level++) below[level] = below[level - 1] + counts[level];
            byte[] out = new byte[pixels.length];
            for (int i = 0; i < out.length; i++) out[i] = (byte) (255L * below[pixels[i] & 255] / pixels.length);
            return out;
        });
    }

    @Test
    void aGaussianBlurThatBuildsItsOwnWeights() {
        int radius = width / 12;
        close(1e-5, () -> {
            float[] weights = new float[2 * radius + 1];
            float total = 0;
            for (int k = -radius; k <= radius; k++) total += weights[k + radius] = (float) Math.exp(-k * k / 4.0);
            for (int k = 0; k < weights.length; k++) weights[k] /= total;
            float[] out = new float[pixels.length];
            for (int y = 0; y < height; y++) {
                for (int x = radius; x < width - radius; x++) {
                    for (int k = -radius; k <= radius; k++) {
                        out[y * width + x] += weights[k + radius] * (pixels[y * width + x + k] & 255);
                    }
                }
            }
            return out;
        });
    }

    @Test
    void aKernelWrittenAsALocalTable() {
        same(() -> {
            int[][] sharpen = {{0, -1, 0}, {-1, 5, -1}, {0, -1, 0}};
            int[] out = new int[pixels.length];
            for (int y = 1; y < height - 1; y++) {
                for (int x = 1; x < width - 1; x++) {
                    int sum = 0;
                    for (int dy = -1; dy <= 1; dy++) {
                        for (int dx = -1; dx <= 1; dx++) {
                            sum += sharpen[dy + 1][dx + 1] * pixels[(y + dy) * width + x + dx];
                        }
                    }
                    out[y * width + x] = sum;
                }
            }
            return out;
        });
    }

    @Test
    void mirrorRowsInPlace() {
        sameEffect(() -> {
            for (int y = 0; y < height; y++) {
                for (int left = 0, right = width - 1; left < right; left++, right--) {
                    int held = pixels[y * width + left];
                    pixels[y * width + left] = pixels[y * width + right];
                    pixels[y * width + right] = held;
                }
            }
        });
    }

    @Test
    void flipUpsideDownInPlace() {
        sameEffect(() -> {
            for (int y = 0; y < height / 2; y++) {
                for (int x = 0; x < width; x++) {
                    int top = y * width + x, bottom = (height - 1 - y) * width + x, held = pixels[top];
                    pixels[top] = pixels[bottom];
                    pixels[bottom] = held;
                }
            }
        });
    }

    @Test
    void aFlatLoopThatRecoversItsCoordinates() {
        same(() -> {
            int[] out = new int[pixels.length];
            long total = 3;
            int i = 0;
            for (; i < pixels.length; i++) {
                out[i / width * width + width - 1 - i % width] = pixels[i] + i;
                total += pixels[i];
            }
            out[0] = (int) total + i;
            return out;
        });
    }

    @Test
    void rotateAQuarterTurn() {
        same(() -> {
            int[] out = new int[pixels.length];
            for (int i = 0; i < pixels.length; i++) {
                int x = i % width, y = i / width;
                out[x * height + height - 1 - y] = pixels[i];
            }
            return out;
        });
    }

    @Test
    void doubleTheSize() {
        same(() -> {
            int[] out = new int[4 * pixels.length];
            for (int y = 0; y < height; y++) {
                for (int x = 0; x < width; x++) {
                    int at = 2 * y * 2 * width + 2 * x;
                    out[at] = out[at + 1] = out[at + 2 * width] = out[at + 2 * width + 1] = pixels[y * width + x];
                }
            }
            return out;
        });
    }

    @Test
    void splitIntoPlanes() {
        same(() -> {
            byte[] planes = new byte[3 * pixels.length];
            for (int i = 0; i < pixels.length; i++) {
                for (int c = 0; c < 3; c++) planes[c * pixels.length + i] = (byte) (pixels[i] >> 8 * c);
            }
            return planes;
        });
    }

    @Test
    void averageEachBlock() {
        sameEffect(() -> {
            for (int top = 0; top + 4 <= height; top += 4) {
                for (int left = 0; left + 4 <= width; left += 4) {
                    int sum = 0;
                    for (int k = 0; k < 16; k++) sum += pixels[(top + k / 4) * width + left + k % 4] & 255;
                    for (int y = top; y < top + 4; y++) {
                        for (int x = left; x < left + 4; x++) pixels[y * width + x] = sum / 16;
                    }
                }
            }
        });
    }

    record Box(int left, int top, int right, int bottom) {}

    @Test
    void theBoundingBoxOfAColour() {
        same(() -> {
            int left = width, top = height, right = -1, bottom = -1;
            for (int y = 0; y < height; y++) {
                for (int x = 0; x < width; x++) {
                    if (pixels[y * width + x] != 255) continue;
                    if (x < left) left = x;
                    if (x > right) right = x;
                    if (y < top) top = y;
                    if (y > bottom) bottom = y;
                }
            }
            return right < 0 ? null : new Box(left, top, right, bottom);
        });
    }

    @Test
    void votesForLines() {
        same(() -> {
            int[][] votes = new int[8][8 * width + height];
            for (int y = 0; y < height; y++) {
                for (int x = 0; x < width; x++) {
                    if (pixels[y * width + x] < 0) {
                        for (int slope = 0; slope < 8; slope++) votes[slope][y + slope * x]++;
                    }
                }
            }
            return votes;
        });
    }

    @Test
    void aMedianFilterThatReusesOneWindow() {
        same(() -> {
            int[] out = new int[pixels.length];
            int[] window = new int[3];
            for (int i = 1; i < pixels.length - 1; i++) {
                for (int k = 0; k < 3; k++) window[k] = pixels[i + k - 1];
                out[i] = Math.max(Math.min(window[0], window[1]), Math.min(Math.max(window[0], window[1]), window[2]));
            }
            return out;
        });
    }

    record Sphere(float x, float y, float radius, int colour) {
        boolean covers(float px, float py) {
            return (px - x) * (px - x) + (py - y) * (py - y) < radius * radius;
        }
    }

    @Test
    void aSceneInAnArrayOfRecords() {
        Sphere[] scene = {new Sphere(9, 9, 6, 0xff0000), new Sphere(20, 12, 9, 0x00ff00)};
        same(() -> ints(pixels.length, i -> {
            for (Sphere sphere : scene) {
                if (sphere.covers(i % width, i / width)) return sphere.colour();
            }
            return 0;
        }));
    }
}
