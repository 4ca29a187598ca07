package dev.cortado.examples;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.ops.Fft;

/** Takes a whistle out of a signal: a transform, a loop over the spectrum and the inverse, in one submission. */
public final class LowPassFilter {
    private LowPassFilter() {}

    /** Keeps the frequencies of at most {@code cutoff} cycles in the whole signal. */
    static float[] filter(float[] signal, int cutoff) {
        int n = signal.length;
        float[] spectrum = new float[2 * (n / 2 + 1)];
        Fft.forwardReal(signal, spectrum, n, 1);
        for (int i = 0; i < spectrum.length; i++) {
            spectrum[i] = i / 2 <= cutoff ? spectrum[i] / n : 0;
        }
        float[] filtered = new float[n];
        Fft.inverseReal(spectrum, filtered, n, 1);
        return filtered;
    }

    /** Returns the sum of sine waves that have these numbers of cycles. */
    static float[] tones(int n, int... cycles) {
        float[] signal = new float[n];
        for (int count : cycles) {
            for (int i = 0; i < n; i++) {
                signal[i] += (float) Math.sin(2 * Math.PI * count * i / n);
            }
        }
        return signal;
    }

    /** Filters a second of sound, and prints where the time went. */
    public static void main(String[] args) {
        float[] noisy = tones(44_100, 440, 9000);
        float[] clean = tones(44_100, 440);
        GpuDevice device = ExampleDevice.get();
        try (GpuExecutor gpu = GpuExecutor.builder().device(device).profiling(true).open()) {
            GpuFuture<float[]> future = gpu.submit(() -> filter(noisy, 2000));
            float[] filtered = future.get();
            float error = 0;
            for (int i = 0; i < clean.length; i++) {
                error = Math.max(error, Math.abs(filtered[i] - clean[i]));
            }
            System.out.printf("%s: within %.1e of the clean tone%n%s%n", device.name(), error, future.profile());
        }
    }
}
