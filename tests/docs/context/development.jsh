// # Writing a test
import dev.cortado.testing.DeviceTest;

static float[] scale(float[] a, float factor) {
    for (int i = 0; i < a.length; i++) a[i] *= factor;
    return a;
}
