// # Futures and chains
static float[] blur(int[] pixels, int width, int height) {
    float[] grey = new float[width * height];
    for (int i = 0; i < grey.length; i++) grey[i] = pixels[i] & 0xff;
    return grey;
}

static float[] gradient(float[] grey, int width, int height) {
    float[] slopes = new float[width * height];
    for (int i = width; i < slopes.length; i++) slopes[i] = grey[i] - grey[i - width];
    return slopes;
}

class ImagePipeline {
    static int[] ink(float[] slopes) {
        int[] inked = new int[slopes.length];
        for (int i = 0; i < inked.length; i++) inked[i] = slopes[i] > 48 ? 0 : 0xffffff;
        return inked;
    }
}

int width = 8;
int height = 6;
int[] pixels = new Random(1).ints(width * height).toArray();
// ...
assertArrayEquals(ImagePipeline.ink(gradient(blur(pixels, width, height), width, height)), inked);
assertEquals(4 * pixels.length, gpu.stats().bytesToDevice());
assertEquals(4 * pixels.length, gpu.stats().bytesToHost());

// # Where arrays live
static void relax(float[] grid) {
    for (int i = 0; i < grid.length; i++) grid[i] = (grid[i] + 1) / 2;
}

float[] initial = new float[4];
// ...
assertEquals(16, gpu.stats().bytesToDevice());

// # Where arrays live (2)
import java.io.ByteArrayInputStream;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;

int n = 2;
ReadableByteChannel channel = Channels.newChannel(new ByteArrayInputStream(new byte[] {1, 1, 1, 1, 2, 2, 2, 2}));
GpuArray<int[]> array = GpuArray.allocate(int[].class, n);
// ...
assertArrayEquals(new int[] {0x01010101, 0x02020202}, array.toHost().get());

// # Streams
static void process(int[] batch) {
    for (int i = 0; i < batch.length; i++) batch[i] += 1;
}

int batches = 4;
int size = 64;
List<GpuArray<int[]>> onDevice = List.of(GpuArray.allocate(int[].class, 16), GpuArray.allocate(int[].class, 16));
ByteBuffer input = gpu.allocatePageLocked(batches * size);
ByteBuffer output = gpu.allocatePageLocked(batches * size);
IntStream.range(0, 64).forEach(at -> input.putInt(4 * at, at));
// ...
IntStream.range(0, 64).forEach(at -> assertEquals(at + 1, output.getInt(4 * at)));
