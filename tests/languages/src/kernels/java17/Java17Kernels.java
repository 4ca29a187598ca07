import dev.cortado.GpuSupplier;

/** Records, switch expressions and type patterns. */
public final class Java17Kernels {
    sealed interface Filter {}

    record Gain(float factor) implements Filter {}

    record Mute() implements Filter {}

    public record Extent(int low, int high) {}

    private Java17Kernels() {}

    public static GpuSupplier<?> recordResult(int[] a, float[] f) {
        return () -> {
            int low = 0, high = 0;
            for (var v : a) {
                low = Math.min(low, v / 3);
                high = Math.max(high, v / 5);
            }
            return new Extent(low, high);
        };
    }

    public static GpuSupplier<?> switchExpressionAndTypePattern(int[] a, float[] f) {
        Filter filter = new Gain(0.75f);
        return () -> {
            for (int i = 0; i < f.length; i++) {
                f[i] *= switch (a[i] & 3) {
                    case 0, 1 -> filter instanceof Gain gain ? gain.factor() : 0;
                    default -> 2;
                };
            }
            return f;
        };
    }
}
