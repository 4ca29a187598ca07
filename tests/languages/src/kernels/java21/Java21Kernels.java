import dev.cortado.GpuSupplier;

/** Pattern switches and record patterns, which compile to invokedynamic and to handlers around accessors. */
public final class Java21Kernels {
    sealed interface Curve {}

    record Line(float slope, float offset) implements Curve {}

    record Step(float edge) implements Curve {}

    private Java21Kernels() {}

    private static float at(Curve curve, float x) {
        return switch (curve) {
            case Line(float slope, float offset) -> slope * x + offset;
            case Step step when x < step.edge() -> 0;
            case Step step -> 1;
        };
    }

    public static GpuSupplier<?> patternSwitch(int[] a, float[] f) {
        Curve first = new Line(2, -0.25f), second = new Step(0.5f);
        return () -> {
            for (int i = 0; i < f.length; i++) f[i] = at(first, f[i]) + at(second, f[i]);
            return f;
        };
    }

    public static GpuSupplier<?> newerMethodsOfTheJdk(int[] a, float[] f) {
        return () -> {
            for (int i = 0; i < a.length; i++) {
                a[i] = Math.clamp(a[i], -99, 99) + Math.ceilDiv(a[i], 7) + Integer.compress(a[i], 0x0ff0_f00f)
                        + (int) Math.unsignedMultiplyHigh(a[i], -i);
                f[i] = Float.float16ToFloat(Float.floatToFloat16(f[i]));
            }
            return a;
        };
    }
}
