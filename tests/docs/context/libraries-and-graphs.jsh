// # Libraries, graphs and profiling
private final int n = 2;
private final GpuArray<float[]> x = GpuArray.wrap(new float[] {2, 4, 6, 8});
private final GpuArray<float[]> weights = GpuArray.wrap(new float[] {1, 0, 0, -1});
private final GpuArray<float[]> y = GpuArray.allocate(float[].class, 4);
// ...
assertArrayEquals(new float[] {1, 0, 3, 0}, y.toHost().get());

// # Profiling
static float[] filter(float[] signal, int cutoff) {
    float[] spectrum = new float[signal.length];
    Fft.forward(signal, spectrum, signal.length / 2, 1);
    for (int i = cutoff; i < spectrum.length; i++) spectrum[i] = 0;
    return spectrum;
}

float[] signal = new float[2048];
